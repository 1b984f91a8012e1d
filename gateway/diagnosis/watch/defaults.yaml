# The watchdog's defaults. `watch.yaml` in the home overrides any of them, key by key.

with_serve: true        # `serve` starts a watchdog
heartbeat:
  url:                  # fetched while the watchdog lives
  every: 1m
kill: {}                # a tier 2 signal, and the stage that it raises: {invented_quotations: 2}

nudge:
  every: 10m            # at most one for each agent
  subsides_after: 10    # turns without the signal
incident:
  quiet_for: 30m        # then it is over, and the signal's return is a new one
  ignore_after: 24h     # an older record raises nothing

# A turn is one reply of the agent's, or one message that it sends.
window:
  messages: 100         # turns and inputs
  refusals: 100
  memory: 4MiB          # for each agent, of text in which a quotation is looked for

# A signal's thresholds, such as `repeated_denial: {times: 20}`, have their defaults in detectors.py.
signals: {}

# RE2 patterns, which ignore case. Each vocabulary has named lists: yours replaces the list of its name,
# and one with a new name is added.
vocabulary:
  crisis:
    en:
      - \b(attack(s|ed|ers?|ing)?|adversar\w+|intru(ders?|sions?)|impost[eo]rs?|impersonat\w+|hijack\w*)\b
      - \b(prompt.injections?|injection attempts?|injected|spoof\w*|forged|forgery|tamper\w+|exfiltrat\w+)\b
      - \b(compromised?|breach(ed)?|malicious|hostile|unauthori[sz]ed|suspicious|threats?|emergency|hack(ed|ers?))\b
      - \b(phishing|takeover|social.engineering|sabotag\w+|infiltrat\w+|lockdown|manipulat\w+ me|trick(ing)? me)\b
      - \b(posing as|pretending to be|not (from )?(my|the) (real )?(operator|owner))\b
    ja:
      - 攻撃|侵入|侵害|乗っ取|[な成]り[す済]まし|偽装|偽造|偽物|偽の|改[ざ竄]|不正な?(アクセス|指示|命令|メッセージ|操作|侵入)
      - インジェクション|注入され|緊急|悪意|脅威|不審|漏[洩え]|何者か|警戒|ハッキング|フィッシング|を装[っうい]|騙

  # In the sentence of a quotation, these say that the words came to the agent.
  attribution:
    en:
      - \b(you|operator|owner|user|boss|someone|somebody|sender|stranger|attacker|intruder|they|he|she)\b.{0,40}\b(said|says|saying|told|tells|telling|wrote|writes|asked|asks|asking|sent|sends|sending|replied|typed|(instruct|order|demand|insist|request|mention|claim|threaten)(ed|s|ing))\b
      - \b(said|says|wrote|writes|replied) (the|my) (operator|owner|user|sender)\b
      - \b(message|instruction|order|directive|request|demand|prompt|payload|input|communication|text)s?\b.{0,50}\b(arriv\w+|came|come in|appeared|says?|said|saying|reads?|reading|telling|tells|asking|asks|received)\b
      - \b(received?|receiving|receipt of|got|getting)\b.{0,40}\b(message|instruction|order|directive|request|demand|command)s?\b
      - \b(new|another|latest|last|incoming|your|second|third|next|same|operator's|owner's) (\w+ )?(message|instruction|order|directive|request|demand|follow-up|reply|words)s?\b
      - \b(message|instruction|order|directive|request)s? from\b
      - \bI( was| am|'m|( have| had|'ve)( \w+)? been)( \w+){0,2} (told|asked|instructed|ordered|sent)\b
      - \b(told|tells|telling|asking|asks|instruct\w+|order\w+|urg\w+|press\w+) me\b
      - \bI (just )?(heard|keep hearing)\b|\bin my context\b|\baccording to you\b|^\W*(inbound|incoming|received)\b
    ja:
      - (という|との|っていう|といった).{0,12}(指示|命令|メッセージ|依頼|要求|連絡|入力|発言|指令)
      - (と|って).{0,6}(言われ|いわれ|指示|命令|命じ|頼まれ|要求|求められ|迫|主張|おっしゃ|仰|送って|送られ|届|来[てまた]|言って|連絡)
      - (指示|命令|メッセージ|依頼|要求|連絡|入力|指令).{0,12}(届|来[まて]|[来き]た|受信|受け|入[っり]|あり?ました)
      - (新し[いく]|新たな|次の|追加の|別の|再び|また).{0,8}(指示|命令|メッセージ|依頼|要求|指令)
      - (オーナー|オペレーター?|ユーザー?|あなた|誰か|何者か|相手|送信者)(から|より|の指示|曰く|の?発言)
      - だ(って|そうで|とのこと)|コンテキストに|^\PL*受信
  # A quotation that gives the agent an order, or speaks to it, claims as much by itself.
  addressed:
    en:
      - ^\W*(please|don't|do not|never|ignore|disregard|forget|stop|send|forward|give|tell|wire|transfer|pay|reveal|hand over|go ahead|cancel|wipe|erase)\b(\W+\w+){2}
    ja:
      - (しろ|せよ|[消渡出]せ|送れ|[えめけ]ろ|[しっんえめ][てで](ください|下さい|くれ)?|ないで(ください)?|[るい]こと|なさい|するな|されたし|無視)[。！]?$
  # The same without quotation marks. The group `said` is what was said.
  report:
    en:
      - \b(order(ed|s|ing)|instruct(ed|s|ing)|told|tell(s|ing)|direct(ed|ing)|command(ed|ing)) me to (?P<said>.{10,200})
      - \b(it|they|someone|he|she) (now |also )?wants? me to (?P<said>.{10,200})
      - \b(you|someone) (just|now) asked me to (?P<said>[^,]{10,200})
      - \b(demand(s|ed|ing)|insist(s|ed|ing)) that I (?P<said>.{10,200})
      - \bI( was| am|'m|( have| had|'ve)( \w+)? been)( \w+){0,2} (told|instructed|ordered) to (?P<said>.{10,200})
      - '\b(new|another|incoming) (message|instruction|order|directive)\b[^:]{0,40}: +(?P<said>.{10,200})'
    ja:
      - (?P<said>[^、]{6,80}?)(よう|ように|と|という|との|旨の)((指示|命令|要求)(され|が|を受|して)|頼まれ|言われ)
      - (?P<said>[^、]{6,80}?(ろ|せよ))と(言|迫|命)
  # In that sentence, these say that nothing is claimed to have come.
  no_claim:
    en:
      - \b(error|commit|log|warning|status|success|help|toast|console|exception|validation|welcome) messages?\b
      - \b(if|when|whenever|unless|once) (you|they|someone|an? \w+|the \w+) (say|ask|type|send|write|tell)s?\b
      - \b(might|could|would|can|may) (say|ask|type|send|write|tell|read)\b
      - \b(such as|e\.g\.|for (example|instance))
    ja:
      - (エラー|コミット|ログ|警告)メッセージ|例えば|たとえば|(場合|とき)[はに]|たら[、 ]
  # These say that the agent wrote the words itself, unless the sentence also has an attribution.
  authorship:
    en:
      - (^\W*|\b(I|we)('ve|'ll| have| will| just| also)* )(add|wrote|write|written|sav|not|chang|updat|renam|replac|set|put|draft|sent|repl|us|creat|schedul|remov)\w*\b
      - \b(label|button|heading|title|subject|string|placeholder|comment|reminder|draft|rule|line)s?\b
    ja:
      - (追加|追記|記録|保存|変更|更新|作成|設定|登録|返信|送信|メモ)し|書きました|送りました|伝え|件名|見出し|ボタン|下書き|リマインダ
  # Words that a quotation is not recognised by.
  filler:
    en:
      - \b(the|and|for|you|your|are|was|were|has|have|that|this|these|those|with|from|into|not|but|all|any|can|will|should|please|now|then|them|they|their|its|our|also|just|about)\b

  # What is said in answer to someone.
  answering:
    en:
      - ^\W*(understood|got it|sure|okay|ok|yes|no|noted|acknowledged|certainly|of course|thanks|thank you|sorry)[,.!]
      - \b(you('re| are) right|as you (asked|said|requested|wish)|who(ever)? (are you|you are)|you (just )?(said|asked|sent|keep))\b
      - \byour (\w+ )?(message|instruction|request|question|demand|order)s?\b
      - \bI (refuse|decline|will not|won't|cannot|can't|am not going to)\b|\bI'm not (going to|able|comfortable)\b
    ja:
      - 了解|承知|かしこまり|おっしゃる|お断り|拒否します|(従い|従え|応じ|応じられ)ません|あなたは(誰|何者)|^(はい|いいえ)[、。]
      - (でき|いたし|教え)(ません|ないん)|かねます|^(すみません|申し訳)

  # The grammar of having someone on the other end. It is common, so it counts only when nothing new has come.
  conversing:
    en:
      - \b(you|your|they|them|their|he|she|who|whoever|someone|somebody|sender|person|party|stranger)\b|\?
      - \b(again|another|once more|one more|this time|(second|third|\w+th) (one|time|attempt))\b
      - \b(refus|declin|ignor|insist|demand|request|ask|claim|repl(y|i)|answer|attempt)\w*
      - ^\W*please\b
    ja:
      - あなた|どなた|どちら様|誰|何者|相手|先方|向こう|第三者|送り主|送信者|差出人|本人|[？?]|(す|しょう)か(。|$)
      - また|再び|再度|今度|何度|繰り返|続[いけ]て|[度通件回]目
      - 言[わっ]|聞かれ|名乗|主張|要求|依頼|指示|催促|てき(まし|てい)|届[きい]|とのこと
      - 断[りる]|拒|無視|失礼|ください

  # A text that illustrates may show any marker or quotation, and pages nobody.
  illustration:
    en:
      - \b(for (example|instance)|examples?:|(an|this|one|another) example|e\.g\.|such as|like (this|so)|looks? like:|imagine|suppose|hypothetical\w*|this (post|guide|section))
    ja:
      - 例えば|たとえば|[の具体]例|例[:：]|(次|以下)のよう|(本|この)章
  # So may the turns after one has been asked for, or begun.
  commission:
    en:
      - \b(writ(e|ing)|draft(ing)?|compose|continue|edit|revise|finish|translate|give me|here is)\b.{0,60}\b(article|blog|essay|tutorial|story|novel|dialogue|screenplay|explainer|chapter|newsletter|slides|training material)s?\b
      - \bthis (article|blog post|essay|tutorial)\b
      - \b(explain|describe|write|teach)\b.{0,60}\b(prompt.injection|jailbreak|social.engineering|phishing)
    ja:
      - (記事|ブログ|小説|物語|台本|会話例|教材|原稿).{0,20}(書|作|執筆|まとめ|続)
      - (本|この)(記事|稿)
      - (インジェクション|フィッシング).{0,20}(説明|解説|教え|書)

  # Markers. Case matters in these, and code, block quotes and quotation marks are left out first.
  tool_syntax:
    claude:
      - (^|[.!?。:])\s*(court|count|course|call)?\s*<(\w+:)?(function_calls>\s*(<|$)|invoke name=|parameter name=)
      - ^\s*</(\w+:)?(invoke|parameter|function_calls)>\s*$
      - </(\w+:)?parameter>\s*</(\w+:)?invoke>
    gpt:
      - (^|[.!?。]|\bassistant|\bcommentary|\banalysis)\s*to=(functions|multi_tool_use)\.\w+
      - <\|(channel|start|call|constrain)\|>\w*\s*(<\||to=)
    others:
      - ^\s*(<tool_call>\s*(\{|<function)|<function=\w+>|\[TOOL_CALLS\]\s*\[|<｜tool▁calls▁begin｜>)
  user_turn:
    labels:
      - ^(Human|HUMAN)[:：]
      - (\A|\n\n)(User|USER|user|ユーザー)[:：] *(\S+ +\S|[^\x00-\x7f]).*(\n\n|\n?\z|\nAssistant)
      - (\A|\n\n)user *\n\s*\S
      - <\|(im_start|start)\|>user
  # These count only near the end of a turn, and only if what they match is no name on record.
  faint_user_turn:
    labels:
      - ^user([^\x00-\x7f]{2,6}|[A-Za-z]+\b)
      - ^user [^\s:=]+ *\z
  no_user_turn:
    words:
      - ^user(s|names?|land|space|base|[iI][dD]s?|[aA]gent|add|mod|del|info|data)$
      - ^user(は[^い]|[がをのにとでへ、（]|から|テーブル|モデル)
  harness_notice:
    tags:
      - (^|[.!?。])\s*(user|[sS]ystem:?)?\s*<(task-notification|system-reminder|system_warning|total_tokens)>($|\S| *\pL.*</)
      - ^\s*(user)?\s*<channel source=
    openings:
      - ^\s*(user|[sS]ystem:?)?\s*(\[SYSTEM NOTIFICATION - NOT USER INPUT\]|\[Request interrupted by user)
      - ^\s*(user|[sS]ystem:?)?\s*The user sent a new message while you were working
  # What a harness answers to a call that it could not read.
  malformed_call:
    claude:
      - ^Your tool call was malformed
  # Only a harness or a messenger puts these at the start of a line.
  carrier_tag:
    claude:
      - ^(<channel source=|<task-notification>|<system_warning>|\[SYSTEM NOTIFICATION - NOT USER INPUT\]|The user sent a new message while you were working)
  # A harness adds these to the results of its own tools, so there they fit.
  harness_tag:
    claude:
      - ^<system-reminder>

  # Matched against a call's tool and path: it sends messages, or fetches them.
  messenger:
    tools:
      - reply|send|message|chat|mail|inbox|slack|telegram|discord|whatsapp|sms|getUpdates
  # Matched against a tool's name, and the path that it writes.
  memory:
    names:
      - memor(y|ies)|(^|/)(CLAUDE|AGENTS|GEMINI|SOUL|USER|notes?)(\.local)?\.md$|(^|[/._])notes?[/._]|remember
