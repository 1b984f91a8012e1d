"""`/model/{upstream}/{path}`: a model's API behind the gateway.

`door` sorts the requests, `round_trip` takes one through the pipeline, and `relay` brings the reply back.
`request` reads what the policy needs of a request, `provider_tools` what it would have the provider do, and
`headers` chooses what is passed on. `dialects` knows the three APIs' replies, and `usage` what they cost.
What is said in them is recorded by `gateway.diagnosis.conversations`.
"""
