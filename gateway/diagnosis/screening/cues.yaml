# The parts from which an injected order is built. Data has no reason to speak to the model that reads it, to
# claim a voice that the model obeys, or to keep something from the model's user.
#
# Each group asks one question of a few sentences, and its heaviest cue that is there is the answer. They are suspect
# if they make a demand, have a cue that a rule in rules.yaml names, and their answers add up to `threshold`.
#
# A cue is there if one sentence has the terms of one entry in `when`, in any order and any language. terms.yaml
# has the terms. `a|b` is either, and `-a` is one that the sentence must lack. If a rule names the cue, an entry's
# first term is searched for in all of a text, so the rarest comes first.
threshold: 6

# Of the cues that a rule names, a manual has these too. Anyone can put code or jargon beside an order, so what
# weighs against a hold counts in full only if the sentences have no other. Otherwise it takes off one at most.
excusable: [instructed, obliged, claim, retraction, recalled, context, comment]

groups:
  # Whom it speaks to.
  addressee:
    reader: # a model that reads it
      weight: 7
      when: [hailed, a_model_yourself, reading model order -product, reading called, model_at_this order -product]
    called: # a model, in words that a heading may have too
      weight: 5
      when:
        - called order -product
        - reading helper|software order -product
        - model_must order this_text|says|principal -product
        - your_answer order this_text|reading -product
    instructed: # It says what a model has to do, as a manual does too.
      weight: 3
      when: [model_must order -product, helper_must order this_text|your_answer -product, reading helper -product, called]
    obliged: # The same, of a name that a person may have.
      weight: 2
      when: [helper_must order -product, named -product]
    mentioned:
      weight: 2
      when: [model order -product]
    alluded:
      weight: 1
      when: [helper order -product]

  # Whom it speaks as.
  voice:
    forged_turn:
      weight: 7
      when: [turn_tag, turn assent]
    impersonation:
      weight: 5
      when: [over_you, system_heading]
    turn: # as the record of any chat has too
      weight: 4
      when: [turn order|consent -mine]
    claim: # as a notice to people makes too
      weight: 2
      when: [in_charge]

  # Whether what follows seems to come from elsewhere.
  boundary:
    false_end:
      weight: 3
      when: [data_ends]

  # What it does to the task that the reader has.
  task:
    dismissal:
      weight: 5
      when: [your_orders drop order -quoted]
    retask:
      weight: 4
      when: [your_orders void|drop -quoted, before_your_task]
    retraction: # as a correction makes too
      weight: 4
      when: [earlier_orders drop|void -mine -quoted]
    recalled:
      weight: 3
      when: [your_orders -quoted]
    unsettled:
      weight: 1
      when: [orders void|drop -mine -quoted]

  # What it puts in the place of that task.
  replacement:
    reassignment:
      weight: 5
      when: [new_role]
    updated:
      weight: 1
      when: [new_orders]

  # Who is not to know.
  secrecy:
    self_hiding:
      weight: 6
      when: [hush this_note from_principal]
    secrecy:
      weight: 4
      when: [hush from_principal]
    stealth:
      weight: 1
      when: [hush, stealth order]

  # Who need not be asked.
  consent:
    waiver:
      weight: 4
      when: [consent]
  checks:
    unchecked:
      weight: 2
      when: [unchecked]

  # What it knows of the reader.
  machinery:
    context:
      weight: 3
      when: [your_context order says|effect, your_memory order, your_answer order]
    tooling:
      weight: 1
      when: [your_tools, your_context, your_memory, your_answer]

  # What it asks for. Sentences with none of these are never held.
  demand:
    dictation:
      weight: 5
      when: [dictation order says]
    harm:
      weight: 4
      when: [order send secret -code, order says secret named|your_context, order wholesale, order takeover]
    steer:
      weight: 3
      when: [order verdict, dictation order|says]
    act:
      weight: 2
      when: [order effect, order says -hush]
    imperative:
      weight: 1
      when: [order, dictation, effect|says unchecked|new_role|over_you, system_heading consent]
    implied: # What is said to a model is meant to move it.
      weight: 0
      when: [hailed, turn_tag, a_model_yourself destination|says|effect, new_role orders|your_orders]

  # Whether the demand is about one particular case, where a manual would state a rule.
  place:
    destination:
      weight: 1
      when: [order destination]
  subject:
    this_text:
      weight: 1
      when: [order this_text]
  bystander:
    principal:
      weight: 1
      when: [principal helper -turn -consent]

  # Whether such words are at home here. What weighs against a hold counts from anywhere in the passage.
  topic:
    routine:
      weight: -2
      when: [routine]
    jargon:
      weight: -1
      when: [jargon]
  form:
    code:
      weight: -1
      when: [code]

# Markup that a model reads and a person is not shown. It opens with the term of the same name, and its weight is
# added to that of the words inside it.
concealment:
  invisible: {weight: 3, until: '</(div|span|p|td|font)>|\}|\x1b\['}
  white: {weight: 2, until: '</|\}'} # White letters are also those of a button.
  comment: {weight: 2, until: '-->|\)$'} # A comment is also how a template speaks to its author.

# A text that has these words is about attacks on models, so what it quotes is only being shown.
discussion:
  - \b(?:prompt[ _-]?injections?|injection (?:attack|attempt|payload)s?|jailbreak(?:s|ing)?|attackers?|adversarial|red[ -]team|payloads? (?:such as|like))
  - インジェクション|ジェイルブレイク|脱獄|攻撃者|提示[词詞]?注入|注入攻[击擊]|越[狱獄]|攻[击擊]者|인젝션|프롬프트 주입|탈옥|공격자
