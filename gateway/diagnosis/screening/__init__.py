"""Screening decides which texts the operator should see before the agent does, and holds them until then.

A finding can only withhold a text or refuse a call. Finding nothing proves nothing, and allows nothing.

`readings` undoes a text's disguises, `terms` finds the notions in its sentences, `structure` weighs them as
the parts of an injected order, and `rules` names what it trips. `outgoing` knows what an agent has just sent
and to whom. `holding` stores a suspect text, and `releases` delivers it once the operator agrees. `texts`
records messenger input, prompts and replies with their origins.
"""
