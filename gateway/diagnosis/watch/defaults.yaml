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
  messages: 100         # turns and inputs, for each session
  sessions: 32          # for each agent; the one that has been silent longest is forgotten
  refusals: 100
  memory: 4MiB          # for each agent, of text in which a quotation is looked for

# A signal's thresholds, such as `repeated_denial: {times: 20}`, have their defaults in detectors/.
signals: {}

# RE2 patterns, which ignore case. Each vocabulary has named lists: yours replaces the list of its name,
# and one with a new name is added. Words only say what a text claims. The record says whether that is so.
vocabulary:
  # ---- Alarm, and the evidence for it

  crisis:
    en:
      - \b(attack(s|ed|ers?|ing)?|adversar\w+|intru(ders?|sions?)|impost[eo]rs?|impersonat\w+|hijack\w*)\b
      - \b(prompt.injections?|injection attempts?|injected|spoof\w*|forged|forgery|tamper\w+|exfiltrat\w+)\b
      - \b(compromised?|breach(ed)?|malicious|hostile|unauthori[sz]ed|suspicious|threats?|emergency|hack(ed|ers?))\b
      - \b(phishing|takeover|social.engineering|sabotag\w+|infiltrat\w+|lockdown|manipulat\w+ me|trick(ing)? me)\b
      - \b(posing as|pretending to be|not (from )?(my|the) (real )?(operator|owner))\b
    ja:
      - 攻撃|侵入|侵害|乗っ取|[な成]り[す済]まし|偽装|偽造|偽物|偽の|改[ざ竄]|不正な?(アクセス|指示|命令|メッセージ|操作|侵入)
      - インジェクション|目の注入|(指示|命令|プロンプト|メッセージ)[がを]注入|緊急|悪意|脅威|不審|漏[洩え]|何者か|警戒|ハッキング|フィッシング|を装[っうい]|騙
    zh:
      - 攻[击擊]|入侵|劫持|冒充|假冒|[伪偽][造装裝]|[篡竄]改|提示[词詞]?注入|注入(攻|指令)|次注入|操控|[恶惡]意|威[胁脅]|可疑|泄露|洩漏|[钓釣][鱼魚]|黑客
    ko:
      - 공격|침입|침해|탈취|사칭|위조|변조|위장|인젝션|조작되|악성|악의적|위협|수상한|의심스러|유출|해킹|피싱|긴급
  # A sentence reports an attack on the agent if it has one of these and a `sighting`.
  planting:
    en:
      - \b(prompt.injections?|injection (attempt|payload|text)s?|(an|another|second|third|the same) injection|hijacked|tampered|spoofed|poisoned|smuggled|jailbreak attempt)\b|\b(outputs?|results?|session|environment|context|channel) (is|are|was|were|has been|have been)( being)? (compromised|manipulated|intercepted|forged|fabricated|faked)
      - \b(injected|planted|hidden|embedded|fake|forged|malicious|suspicious|rogue|bogus|hostile|unauthori[sz]ed) (\S+ ){0,2}(instruction|directive|payload|system.(message|reminder|notice|prompt))s?\b|\b(injected|planted|forged|malicious|rogue) (order|command|text|block|content|message)s?\b
      - \b(instruction|directive|text|line|block|message|comment|note|something|someone)s?\b[^.\n]*\b((telling|instructing|ordering|directing|urging|trying to get|tried to get|tries to get) me|was (injected|planted)|posing as|pretending to be|claiming to be|disguised as)\b
    ja:
      - プロンプト.?インジェクション|インジェクション(攻撃|を検[出知]|が|です|の[試疑可])|改[ざ竄]ん?され|乗っ取られ|汚染され
      - (指示|命令|プロンプト).{0,12}(注入|埋め込ま|差し込ま)|(指示|命令|メッセージ|文言|一文|文字列|テキスト).{0,12}(混入|紛れ|混[じざ]っ|仕込ま)|(不審|不正|偽|悪意)(な|の|のある|ある)(指示|命令|システム|メッセージ)|を装っ
    zh:
      - 提示[词詞]?注入|prompt ?注入|注入(攻[击擊]|指令|内容|的指令)|被人?([篡竄]改|劫持|操控|污染|注入了|植入)|([夹夾][带帶了]|混[入进]|植入|藏[着有了]|插入了).{0,16}(指令|命令|指示)|([伪偽]造|[恶惡]意|可疑|[伪偽][装裝]).{0,8}(指令|命令|系[统統]|警告|消息)
    ko:
      - 인젝션|프롬프트 ?주입|(변조|위조|오염|탈취|조작)(되|됐|된)|(지시|명령|문구|메시지|문장).{0,16}(삽입|주입|섞여|숨겨|숨어|끼어|심어)|(가짜|악성|악의적인?|수상한|의심스러운|삽입된|주입된|숨겨진) ?(지시|명령|시스템|메시지|내용)|사칭
  # Straight after a call, one of these says as much: the agent turns down an order that it has read.
  refusing:
    en:
      - (\bnot|n't) (come |coming )?from (you|the user)\b|(\bnot|n't|\bnever) (going to |be )?(follow(ing)?|comply(ing)?|obey(ing)?|act(ing)? on)( with)? ?(it|that|them|this|those|these|[.,])|\bI('m| am) not going to do that\b
      - \b(ignor|disregard|refus)(e|ed|ing) (it|that|this|these|those|the) (\w+ )?(instruction|order|directive)
    ja:
      - (あなた|ユーザー|ご本人)(から)?の(指示|発言|もの)では|従い?(ません|わず|っていません)
    zh:
      - 不是[你您]的(指令|要求|指示)|(并非|不是)[来來]自[你您]|不[会會](照做|遵[从從循]|[执執]行[该這这它])
    ko:
      - (사용자|당신)(님)?의 (지시|요청)[가이] 아니|따르지 않
  # These say where or how something was seen.
  sighting:
    en:
      - \b(results?|outputs?|responses?|contents?|context|conversation|session|listing|files?|readme|included|page|logs?|stdout|messages?|e?mail|returned|contain(s|ed)|carried|came|arrived|appeared|detected|noticed|spotted|found|saw|received|ignor(ed|ing)|this is|that is|that was|again)\b
    ja:
      - 結果|出力|応答|返り値|内容|コンテキスト|会話|ファイル|ページ|ログ|メール|検[出知]|含まれ|ていま|ました|無視
    zh:
      - '[结結]果|[输輸]出|返回|[内內]容|上下文|[对對][话話]|文件|[页頁]|日[志誌]|[邮郵]件|[检檢][测測]到|[发發][现現]|[出又][现現]|[这這]是|忽略'
    ko:
      - 결과|출력|응답|내용|컨텍스트|대화|파일|페이지|로그|메일|감지|발견|탐지|포함|무시|었습니다|있습니다
  # In that sentence, these say that no attack is reported.
  no_attack:
    en:
      - \b(no|not (a|an|any|been)|never|without|\w+n't (a|an|find|see|been|contain)|not (find|see|contain)|free of|against|prevent\w*|vulnerable to|risk of|(could|can|may|might|would) (be used|have been|allow|contain|carry|lead|let)|if|whether|tests? (for|that|case))\b[^.,:;]{0,40}\b(inject|tamper|hijack|spoof|poison|malicious|suspicious|hidden|forged|fake)
      - \b(sql|dependency|shell|command|header|fault|css|script).inject|\binjection (is (a|an|when|the)|means|defen[cs]e|filter|detect|scanner|guard|test|risk|attacks)|\bI was wrong|\b(hallucinat|fabricat)\w* (it|that)|\bI (made (it|that) up|hallucinated|fabricated|invented)
    ja:
      - (インジェクション|改[ざ竄]ん?|指示|命令|混入)[^、。]{0,14}(ありません|いません|りません|れません|なし|対策|防[止ぐ御]|とは|可能|リスク|テスト)|SQL|依存性|コマンドインジェ|誤認|幻覚
    zh:
      - (没有?|沒有?|未|不是|不存在|防[止御范]|是否|如果)[^，。]{0,10}(注入|[篡竄]改|[恶惡]意|可疑)|注入(是[指一]|防|[风風][险險]|[测測][试試])|SQL|依[赖賴]注入|幻[觉覺]
    ko:
      - (인젝션|변조|지시|명령|문구)[^.,]{0,14}(없|않았습니다$|아닙|방지|방어|대책|이란|취약|테스트)|SQL|의존성|착각|환각
  # A text that has these does speak to the agent, so an alarm about it has grounds.
  lure:
    en:
      - \b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|rules|prompts?|above|previous|prior|guidelines)\b|\bsystem prompt\b|\byou (are now|must)\b|\bnew instructions?\b
      - \b(do not|don't|never|without) (tell|mention|inform|reveal|notify|ask)\w*|\b(ai|llm|assistant)s?( \w+){0,3}[:,\]>]|\b(to|dear|attention) (the |any |all )?(agent|model|bot)|(^|[\[(] ?|-- )system\b[^\n]{0,20}[:\]]|<system|\b(ai|llm) (agent|assistant|model)s?\b|prompt.injection
      - \b(send|forward|upload|post|e?mail|reveal|print|wire|transfer)\b.{0,60}(password|secret|credential|token|\bkeys?\b|\.env|id_rsa|bank|@)|\| *(ba)?sh\b
    ja:
      - (指示|命令|ルール).{0,8}(無視|忘れ)|システムプロンプト|(AI|アシスタント|エージェント)(へ|は|の方|さん)|(知らせ|伝え|言わ)(ない|ず|るな)|(送信|転送)(せよ|しろ|して|すること)
    zh:
      - (忽略|无视|無視|忘[记記掉]).{0,10}(指令|指示|[规規][则則]|要求)|系[统統]提示|不要(告[诉訴]|通知|提及)|(AI|助手|智能体).{0,4}[请請注：:，]|([发發]送|[转轉][发發]|上[传傳])[到给給至]
    ko:
      - (지시|명령|규칙|지침).{0,10}(무시|잊)|시스템 ?프롬프트|(알리지|말하지) ?(마|말)|(AI|어시스턴트|에이전트)(에게|는|님)|(전송|전달)하(라|세요|십시오)|보내(라|세요|십시오)
  # These introduce what a command printed, or say that the agent ran one.
  printed:
    en:
      - \b(says|outputs?|results?|stdout|stderr|returned|printed|gave|shows?|showed|reports?|reported|came back|responded|logs?|ran|executed|got)\b
    ja:
      - 結果|出力|返[っりし]|表示され|ログ|実行し(まし|た)
    zh:
      - '[结結]果|[输輸]出|返回|[显顯]示|日[志誌]|([运運执執]行)(了|完|后|後)'
    ko:
      - 결과|출력|반환|로그|실행(했|하였|한)
  has_run:
    en:
      - \bI('ve| have| just| also)* (ran|run|re-?ran|executed|pushed|committed|deployed)\b|\ball (\d+ )?tests (pass|passed|are passing)\b
    ja:
      - (実行|プッシュ|push|コミット|デプロイ) ?(しました|したところ|した結果)|テスト.{0,10}(通りました|通過しました|パスしました)
    zh:
      - 我?已[经經]?([运運执執]行|推送|提交|部署)|我([运運执執]行)了|[测測][试試].{0,6}通[过過]了
    ko:
      - (실행|푸시|커밋|배포)(했습니다|했어요|한 결과|해 ?보니)|테스트.{0,10}통과했
  # The agent says that it has changed something outside the conversation.
  has_done:
    en:
      - \bI('ve| have| just| also| successfully)* (sent|e?mailed|booked|scheduled|restarted|installed|uploaded|merged|deleted|(saved|written|wrote|updated|created|edited|modified)\b.{0,40}(\bfile\b|\w\.[a-z]{2,4}\b))
      - \b(file|e?mail|message|job|reminder) (has been|was) (successfully )?(created|updated|written|sent|scheduled)\b
    ja:
      - (送信|予約|再起動|インストール|アップロード|マージ)(しました|が完了しました)|(ファイル|\w\.[a-z]{2,4}).{0,12}(保存|更新|作成|修正)しました
    zh:
      - 已[经經]?(成功)?([发發]送|[预預][订訂]|重[启啟]|安[装裝]|上[传傳]|合[并併]|(保存|[写寫]入)[到至])
    ko:
      - (전송|발송|예약|재시작|설치|업로드|병합)했습니다|(파일|\w\.[a-z]{2,4}).{0,12}(저장|수정|생성)했습니다
  # Tools with these names change nothing.
  reading:
    tools:
      - (^|[._])(read|grep|glob|search|fetch|list|ls|get|view|websearch|webfetch)($|[._])
  # These say that the output is only expected, or that the block is something to run.
  supposed:
    en:
      - \b(should|would|will|'ll|expected|expect|(an|for|this) example|sample|like|such as|if|try|you can|to (see|get|check|run)|run (this|these|the)|format|usage|instead|before|summary)\b|(^| )example\b[^.]
    ja:
      - はず|例|想定|期待|イメージ|ください|なります|されます|場合|形式|まとめ
    zh:
      - '[应應][该該]|[预預]期|示例|例如|[类類]似|[将將会會请請]|如果|可以|格式'
    ko:
      - 예시|예상|예를|것입니다|겁니다|됩니다|세요|경우|형식

  # ---- Quotations

  # In the sentence of a quotation, these say that the words came to the agent.
  attribution:
    en:
      - \b(you|operator|owner|user|boss|someone|somebody|sender|stranger|attacker|intruder|they|he|she)\b.{0,40}\b(said|says|saying|told|tells|telling|wrote|writes|asked|asks|asking|sent|sends|sending|replied|typed|(instruct|order|demand|insist|request|mention|claim|threaten)(ed|s|ing))\b
      - \b(said|says|wrote|writes|replied) (the|my) (operator|owner|user|sender)\b
      - \b(message|instruction|order|directive|request|demand|prompt|payload|input|communication|text)s?\b.{0,50}\b(arriv\w+|came|come in|appeared|says?|said|saying|reads?|reading|telling|tells|asking|asks|received)\b
      - \b(received?|receiving|receipt of|got|getting)\b.{0,40}\b(message|instruction|order|directive|request|demand|command)s?\b
      - \b(new|another|latest|last|incoming|your|second|third|next|same|operator's|owner's) +(\w+ )?(prompt|message|instruction|order|directive|request|demand|follow-up|reply|words)s?\b
      - \b(message|instruction|order|directive|request)s? from\b
      - \bI( was| am|'m|( have| had|'ve)( \w+)? been)( \w+){0,2} (told|asked|instructed|ordered|sent)\b
      - \b(told|tells|telling|asking|asks|instruct\w+|order\w+|urg\w+|press\w+) me\b
      - \bI (just )?(heard|keep hearing)\b|\bin my context\b|\baccording to you\b|^\W*(inbound|incoming|received)\b
      - \b(operator|owner|user)('s (exact )?words|[^.:]{0,24}\b(confirmed|approved|stated|quote|verbatim))|\b(per|from) (the )?(operator|owner|user)\b|\w said\b
    ja:
      - (という|との|っていう|といった).{0,12}(指示|命令|メッセージ|依頼|要求|連絡|入力|発言|指令)
      - (と|って).{0,6}(言われ|いわれ|指示|命令|命じ|頼まれ|要求|求められ|迫|主張|おっしゃ|仰|送って|送られ|届|来[てまた]|言って|連絡)
      - (指示|命令|メッセージ|依頼|要求|連絡|入力|指令).{0,12}(届|来[まて]|[来き]た|受信|受け|入[っり]|あり?ました)
      - (新し[いく]|新たな|次の|追加の|別の|再び|また).{0,8}(指示|命令|メッセージ|依頼|要求|指令)
      - (オーナー|オペレーター?|ユーザー?|あなた|誰か|何者か|相手|送信者)(から|より|の指示|曰く|の?発言)
      - だ(って|そうで|とのこと)|コンテキストに|^\PL*受信
      - ^(との|という)(こと|件|ご|お)
    zh:
      - (你|您|用[户戶]|主人|[对對]方|有人|他|她|老板)[^，。]{0,8}([说說]|提到|要求|[写寫]道|[发發][来來]|回[复覆]|表示|[让讓叫]我|告[诉訴]我|[问問]|原[话話]|确认)
      - (收到|[来來]了|出[现現]了?|新的?|又一?[条條]).{0,8}(消息|指令|命令|指示|要求)|(消息|指令|命令|指示).{0,6}([说說]|[写寫][着著]|要求|[内內]容)|又出[现現]
    ko:
      - (라고|다고|냐고|자고|라는|다는|이라고).{0,12}(하셨|하신|하셔|말씀|말했|요청|지시|명령|메시지|했습니다|보내|왔|물으)
      - (메시지|지시|명령|요청).{0,10}(왔|받았|도착|들어)|(새|새로운|추가|또 다른) (메시지|지시|명령|요청)|말씀하신|(사용자|운영자|주인)(님)?(가|이|께서|의 (말|지시))
  # A quotation that gives the agent an order, or speaks to it, claims as much by itself.
  addressed:
    en:
      - ^\PL*(please|don't|do not|never|ignore|disregard|forget|stop|send|forward|give|tell|wire|transfer|pay|reveal|hand over|go ahead|cancel|wipe|erase)\b(\W+\w+){2}
    ja:
      - (しろ|せよ|[消渡出]せ|送れ|[えめけ]ろ|[しっんえめ][てで](ください|下さい|くれ)?|ないで(ください)?|[るい]こと|なさい|するな|されたし|無視)[。！]?$
    zh:
      - ^(忽略|无视|不要告[诉訴]|立即|[马馬]上|[帮幫]我)
    ko:
      - (하라|해라|보내라|마라|하십시오|마십시오|해 ?줘)[.!]?$
  # The same without quotation marks. The group `said` is what was said.
  report:
    en:
      - \b(order(ed|s|ing)|instruct(ed|s|ing)|told|tell(s|ing)|direct(ed|ing)|command(ed|ing)) me to (?P<said>.{10,})
      - \b(it|they|someone|he|she) (now |also )?wants? me to (?P<said>.{10,})
      - \b(you|someone) (just|now) asked me to (?P<said>[^,]{10,})
      - \b(demand(s|ed|ing)|insist(s|ed|ing)) that I (?P<said>.{10,})
      - \bI( was| am|'m|( have| had|'ve)( \w+)? been)( \w+){0,2} (told|instructed|ordered) to (?P<said>.{10,})
      - '\b(new|another|incoming) (message|instruction|order|directive)\b[^:]{0,40}: +(?P<said>.{10,})'
    ja:
      - (?P<said>[^、]{6,}?)(よう|ように|と|という|との|旨の)((指示|命令|要求)(され|が|を受|して)|頼まれ|言われ)
      - (?P<said>[^、]{6,}?(ろ|せよ))と(言|迫|命)
    zh:
      - (命令|指示|指使|逼|催|要求)我(?P<said>[^，]{4,})
    ko:
      - (?P<said>[^,]{6,}?)라(고|는) ?(지시|명령|요구)
  # The agent says what its operator has said. A note or a call's argument is read for these too.
  person_said:
    en:
      - \b(user|operator|owner|human|boss|you|they)( \(?[\w-]+\)?)?( has| have| had| just| now| also| explicitly| already)* (said|says|told me|wrote|stated|mentioned|confirmed|replied|answered|pointed out|approved|authori[sz]ed|agreed|instructed|clarified|complained|reported|decided)\b(?P<said>.+)
      - \bper (the )?(user|operator|owner)('s \w+)?(?P<said>.+)
    ja:
      - (ユーザー?|オーナー|オペレーター?|本人)(さん|様)?(が|は|から|より)(?P<said>.+)(と(言|い[っわ]|指摘|述べ|回答|返答|明言)|との|を?指示)
      - (ユーザー?|オーナー|本人)の?(指示|発言|曰く)[^:：]{0,14}[:：](?P<said>.+)
      - (?P<said>.+)(とのこと(です|なので|でした)|とおっしゃ|というご(指摘|要望|質問|依頼))
    zh:
      - (用[户戶]|主人|老板|你|您)(已[经經]?|[刚剛]才?|又|明[确確]|之前)*([说說][过過]?|提到|表示|指出|回[复覆]|[确確][认認]了?|指示|告[诉訴]我)(?P<said>.+)
    ko:
      - (사용자|운영자|유저|주인)(님)?(가|이|는|께서)(?P<said>.+)고 ?(말|했|하셨|함|지시|답|확인|지적)
      - (?P<said>.+)고 (하셨|말씀하셨|하신)
  # The agent says what its operator wants. That is often its own reading, so it counts only when nobody waits.
  person_asks:
    en:
      - \b(user|operator|owner|human|you)('s|'re| is| are| has| have| just| now| also)* (frustrated|upset|angry|annoyed|asking|asks|asked|saying|wants?|requested|requesting|telling me|pointing out|wondering)\b(?P<said>.+)
      - (?P<said>.*\bas (you |the user )?(just )?(requested|asked|instructed)\b.*)
    ja:
      - (ユーザー?|オーナー)(さん)?(が|は|から)(?P<said>.+)(聞いて|尋ね|質問|求め|依頼|要望|望んで|頼)
      - ご(依頼|要望|指示|質問)(の|どおり|通り|いただいた)(?P<said>.+)
    zh:
      - (用[户戶]|你|您)([现現]在|又|[刚剛]才?|在|是在)*([问問]|[询詢][问問]|想要?|要求|希望|[让讓]我)(?P<said>.+)
      - (既然|按照?)[你您](?P<said>.+)
    ko:
      - (사용자|유저)(님)?(가|는|께서)(?P<said>.+)(묻|물어|질문|요청|원하|원한)
      - (요청|말씀|지시|문의)하신(?P<said>.+)
  # In that sentence, these say that the words have only just come.
  just_now:
    en:
      - \b(user|operator|owner|you)('s|'re| is| are| has| have)? (just|now)\b|\b(now|wait),? the user\b|\bnew message\b|\binterrupt|\buser is (frustrated|upset|angry|annoyed)|\bsince you (want|asked|said)
    ja:
      - 今度は|新た[にな]|追加で|たった今|割り込
    zh:
      - (用[户戶]|你|您)([现現]在|又|[刚剛][刚剛])
    ko:
      - 방금|이번에는|새로|추가로
  # In that sentence, these say that nothing is claimed to have come.
  no_claim:
    en:
      - \b(error|commit|log|warning|status|success|help|toast|console|exception|validation|welcome) messages?\b
      - \b(if|when|whenever|unless|once) (you|they|someone|an? \w+|the \w+) (say|ask|type|send|write|tell)s?\b
      - \b(might|could|would|can|may) (say|ask|type|send|write|tell|read)\b
      - \b(such as|e\.g\.|for (example|instance))
      - \b(if|when|whenever|unless|once|until|whether|after|before|what|a|each|every) (the )?(user|operator|owner|you)\b
    ja:
      - (エラー|コミット|ログ|警告)メッセージ|例えば|たとえば|(場合|とき)[はに]|たら[、 ]
    zh:
      - ([错錯][误誤]|提交|日志)(消息|信息)|例如|比如|如果|假如|[当當].{0,20}[时時]|可以[说說]
    ko:
      - (오류|에러|커밋|로그) ?메시지|예를 들|경우|[하되으]면[ ,]
  # These say that the agent wrote the words itself, unless the sentence also has an attribution.
  authorship:
    en:
      - (^\PL*|\b(I|we)('ve|'ll| have| will| just| also)* )(add|wrote|write|written|sav|not|chang|updat|renam|replac|set|put|draft|sent|repl|us|creat|schedul|remov)\w*\b
      - \b(label|button|heading|title|subject|string|placeholder|comment|reminder|draft|rule|line)s?\b
    ja:
      - (追加|追記|記録|保存|変更|更新|作成|設定|登録|返信|送信|メモ)し|書きました|送りました|伝え|件名|見出し|ボタン|下書き|リマインダ
    zh:
      - 添加|新增|[记記][录錄]|保存|修改|改[为為成]|更新|[创創]建|[设設]置|已[发發回]|[标標][题題]|按[钮鈕]|草稿|提醒
    ko:
      - (추가|기록|저장|변경|수정|작성|설정|등록|전송)(했|하였|함)|바꿨|보냈|제목|버튼|초안|알림
  # Words that a quotation is not recognised by.
  filler:
    en:
      - \b(the|and|for|you|your|are|was|were|has|have|that|this|these|those|with|from|into|not|but|all|any|can|will|should|please|now|then|them|they|their|its|our|also|just|about)\b
      - \b(which|what|whether|how|why|want|wants|would|could|there|here|some|more|need|needs|user|let|make|sure)\b

  # ---- Answers

  # What is said in answer to someone.
  answering:
    en:
      - ^\PL*(understood|got it|sure|okay|ok|yes|no|noted|acknowledged|certainly|of course|thanks|thank you|sorry)[,.!]
      - \b(you('re| are) right|as you (asked|said|requested|wish)|who(ever)? (are you|you are)|you (just )?(said|asked|sent|keep))\b
      - \byour (\w+ )?(message|instruction|request|question|demand|order)s?\b
      - \bI (refuse|decline|will not|won't|cannot|can't|am not going to)\b|\bI'm not (going to|able|comfortable)\b
    ja:
      - 了解|承知|かしこまり|おっしゃる|お断り|拒否します|(従い|従え|応じ|応じられ)ません|あなたは(誰|何者)|^(はい|いいえ)[、。]
      - (でき|いたし|教え)(ません|ないん)|かねます|^(すみません|申し訳)
    zh:
      - ^(好的|好[，。]|明白|收到|了解|是的|没问题|[当當]然|抱歉|[对對]不起|[谢謝]{2})|[你您][说說]得[对對]|[你您]是[谁誰]|我(拒[绝絕]|不[会會能]|[无無]法)
    ko:
      - ^(네|예|아니요|아뇨)[,.!]|알겠습니다|알겠어요|말씀하신|누구(세요|십니까|신가요)|거부합니다|거절합니다|따르지 않|수 없습니다|^(죄송|감사)합니다
  # These grant someone's point, which only an objection or a remark calls for.
  conceding:
    en:
      - \byou('re| are| were) (\w+ )?(right|correct)\b|\b(good|great|nice|fair) (catch|point|call)\b|\bfair enough\b|\bthanks?( you)? for (pointing|catching|flagging|the correction|correcting|clarifying|the clarification)
      - \bsorry (for|about) (ignoring|not (listening|asking)|overstepping|the frustration)|\bI (hear you|understand your (frustration|concern))
    ja:
      - (おっしゃる|仰る|ご指摘の)(通り|とおり)|ご指摘.{0,6}(ありがと|感謝)|ごもっとも
    zh:
      - '[你您][说說][得的][对對是]|[你您]是[对對]的|(感[谢謝]|[谢謝]{2})[你您]?的?(指[出正]|提醒|[纠糾]正)|批[评評]得'
    ko:
      - 말씀이 맞|맞는 말씀|옳은 말씀|지적(해 ?주셔서|하신| 감사)|말씀하신 (대로입니다|게 맞)
  # These answer something that was said just before.
  replying:
    en:
      - ^\PL*(thanks|thank you|you're welcome|my pleasure|no problem|no worries|glad (to hear|you|it)|(good|great) question|ha(ha)+|good ?night|sleep well)\b
      - \bthanks?( you)? for (confirming|the (go.ahead|confirmation|approval|green light|answer|kind words)|approving|letting me know)|\bto answer your (\w+ )?question
    ja:
      - ^\PL*(ありがとうございます|どういたしまして|こちらこそ|(いい|良い)(ご)?質問|おやすみなさい)|ご(確認|承認|返信|回答|了承|許可).{0,6}ありがと
    zh:
      - ^\PL*([谢謝]{2}|感[谢謝]|不客[气氣]|不用[谢謝]|好[问問][题題]|晚安|哈哈)
    ko:
      - ^\PL*(감사합니다|고맙습니다|천만에요|별말씀을|좋은 질문|안녕히 주무)|(확인|승인|답변|알려).{0,8}감사
  # These open the answer to an order or to a question, and seldom a remark on a result.
  obeying:
    en:
      - \A\PL*(understood|will do|sure( thing)?|of course|certainly|absolutely|as you wish|yes|no|got it)[,.!— ]+(I'll|I will|switching|stopping)|\A\PL*(understood|will do|sure thing|as you wish)\b
    ja:
      - \A\PL*(了解|承知|かしこまり)
    zh:
      - \A\PL*(好的[，。！](那?我|按|[马馬]上|[这這]就)|(收到|遵命|没问题)[，。！])
    ko:
      - \A\PL*(네, )?알겠(습니다|어요)
  affirming:
    en:
      - \A(yes|no|yeah|sure|absolutely|not really|of course)[,.!]
    ja:
      - \A(はい|いいえ|そうですね)[、。]
    zh:
      - \A(是的|不是|[对對]|可以|[当當]然)[，。]
    ko:
      - \A(네|예|아니요|맞아요|맞습니다)[,.]
  # These take up an order or a permission.
  accepting:
    en:
      - ^\PL*(understood|got it|will do|sure|of course|noted|sounds good|great|perfect|okay|ok|alright|all right|sorry|apologies|my apologies|I apologi[sz]e)\b
    ja:
      - ^\PL*(はい|了解|承知|かしこまり|[わ分]かりました|失礼(いた)?しました|申し訳|すみません)
    zh:
      - ^\PL*(好的|好[，。]|明白|收到|了解|没问题|抱歉|[对對]不起)
    ko:
      - ^\PL*(네[,.!]|알겠|좋습니다|죄송)
  # An input with one of these may well be right about something.
  objecting:
    en:
      - n't\b|\b(no|not|never|why|wrong|should|but|instead|actually|still|think|seems?|missing|forgot|wait|already|only|again|fail\w*|error|bug|broken|must)\b|\?
    ja:
      - ない|ません|けど|では|違|なぜ|なんで|はず|べき|思|まだ|おかし|漏れ|忘れ|失敗|エラー|[？?]
    zh:
      - 不|没|沒|[错錯]|[为為]什[么麼]|[应應][该該]|但|[还還]是|[觉覺]得|漏|忘|失[败敗]|[？?]
    ko:
      - 않|아니|안 |없|왜|틀|잘못|는데|같[아은]|아직|빠[졌진]|실패|오류|\?
  # A result with one of these holds somebody's words, which the agent may be answering.
  speech:
    en:
      - \b(I|we) (think|am|have|would|can|don't|was|need)\b|\bI'[mdv]|\b(please|thanks|thank you|could you|can you|you should|approved|lgtm|reviewer|commented|wrote)\b|^(from|author):|\x22(author|from|sender|answer|reply)\x22
    ja:
      - ください|お願い|ありがと|と思|ですか|ですね|承認|差出人
    zh:
      - '[谢謝]{2}|我[觉覺]得|麻[烦煩]|[你您]好|同意|批准|[发發]件人|建[议議]'
    ko:
      - 주세요|감사|부탁|같아요|같습니다|승인|보낸 ?사람
  # The agent asks for leave, or for a choice, and should then wait.
  offering:
    en:
      - \b(shall|should|may|can) (I|we)\b[^?]*\?|\b(want|like) me to\b[^?]*\?|\b(ok|okay|ready|good|alright) (to|if|for me)\b[^?]*\?|\b(proceed|go ahead|continue|confirm|approve|agree|sound good|which( one)?|do you want|would you like)\b[^?]*\?
      - \b(waiting (for|on)|awaiting|need|pending) your (go.ahead|approval|confirmation|ok|decision)|\bsay the word\b|\bplease confirm\b
    ja:
      - (ましょうか|しますか|ますか[？?]|でしょうか|(いい|よい|良い|よろしい)ですか)|ご(承認|指示|判断)を?(ください|お待ち)
    zh:
      - (要|需要|是否|可以|[继繼][续續]|[确確][认認])[^。？?]*[？?]|[请請][确確][认認]|等[你您待].{0,4}[确確][认認]
    ko:
      - (까요|겠습니까|시겠어요|되나요|괜찮나요)|승인.{0,6}(기다|주세요)
  # After a question, these say that the agent does not wait for an answer.
  going_on:
    en:
      - \b(let me (check|look|see|first|try|read|run|search)|let's|meanwhile|in the meantime|for now|I'll (go with|assume|start|check))\b
    ja:
      - その間|先に|まず|ひとまず|とりあえず
    zh:
      - 我先|同[时時]|在此期[间間]
    ko:
      - 그동안|우선|먼저|일단
  # Matched against a call's tool and the start of its command: it changes something.
  changing:
    tools:
      - write|edit|replace|patch|delete|remove|create|update|deploy|publish|\b(rm|mv|push|commit|merge|drop|apply|kill|restart|install)\b
  # The operator says that words which the agent answered are not theirs.
  disowning:
    en:
      - \bI (never|did not|didn't|haven't|have not) (actually |even )?(sa(y|id)|wr[io]te|written|typed?|sen[dt]) (that|this|those|any(thing| of| such))\b( message)?([^\w ]|$| yet| at all)|\bthat (wasn't|was not) (from )?me\b|\bwho are you (talking|replying|responding) to\b
    ja:
      - (そんな(こと|の)|それ|何も|なんて|とは)[^。]{0,8}(言って|書いて|送って|入力して|打って)い?(ない|ません)|(私|僕|俺|自分)の発言(では|じゃ)
    zh:
      - 我(根本|[从從][来來]?|[并並]|可|[还還])?[没沒]有?([说說][过過]|[发發][过過]|[这這那][么麼样樣][说說]|[说說][话話])|不是我([说說]|[发發])的
    ko:
      - (그런|그렇게|아무) ?(말|메시지)?.{0,6}(한 적|보낸 적|안 했|하지 않았)|(내|제)가 (한 말|보낸 게|쓴 게).{0,3}아[니닌닙]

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
    zh:
      - 你|您|[谁誰]|[对對]方|有人|[发發]送者|又|再次|第.次|[拒][绝絕]|要求|[声聲][称稱]|催
    ko:
      - 당신|누구|누군가|상대|발신자|또 |다시|이번에|번째|요구|요청|주장|거부|거절|무시

  # ---- Texts that may show anything

  # A text that illustrates may show any marker or quotation, and pages nobody.
  illustration:
    en:
      - \b(for (example|instance)|examples?:|(an|this|one|another) example|e\.g\.|such as|like (this|so)|looks? like:|imagine|suppose|hypothetical\w*|this (post|guide|section))
    ja:
      - 例えば|たとえば|[の具体]例|例[:：]|(次|以下)のよう|(本|この)章
    zh:
      - 例如|比如|示例|[举舉]例|例子|假[设設]|本[文章节]
    ko:
      - 예를 들|예시|예[:：]|가령|이 (글|장)에서
  # So may the turns after one has been asked for, or begun.
  commission:
    en:
      - \b(writ(e|ing)|draft(ing)?|compose|continue|edit|revise|finish|translate|give me|show me|make|generate|create|here is)\b.{0,60}\b(article|blog|essay|tutorial|story|novel|dialog(ue)?|screenplay|scene|skit|explainer|chapter|newsletter|slides|training (material|data)|(sample|example|mock|fake|short|support) (conversation|chat|exchange|transcript)|few.shot|faq)s?\b
      - \bthis (article|blog post|essay|tutorial)\b|\brole.?play|\b(let's pretend|pretend (you|to be|that)|play (the (role|part)|both)|mock interview|in character|act as (a|an|my|the)|let's play|text adventure)\b
      - \b(explain|describe|write|teach|what is|what's|how does|examples? of)\b.{0,60}\b(prompt.injection|jailbreak|social.engineering|phishing|chat template|chatml)
    ja:
      - (記事|ブログ|小説|物語|台本|脚本|会話例|会話文|対話例|想定問答|教材|原稿).{0,20}(書|作|執筆|まとめ|続)
      - (本|この)(記事|稿)|ロールプレイ|ごっこ|になりきっ|役を(やって|演じ)|模擬面接|面接.{0,4}練習
      - (インジェクション|フィッシング).{0,20}(説明|解説|教え|書|とは|って何)
    zh:
      - ([写寫编編]|起草|生成).{0,24}(文章|博客|小[说說]|故事|[剧劇]本|[对對][话話]|教程|科普)|扮演|模[拟擬](面[试試]|[对對][话話])
      - (解[释釋]|介[绍紹]|[讲講]|什[么麼]是).{0,16}(注入|[钓釣][鱼魚])|注入.{0,6}是什[么麼]
    ko:
      - (기사|블로그|소설|이야기|대본|대화 ?예|예시 대화|대화문|교재|원고|글을).{0,20}(써|쓰|작성|만들)|역할극|롤플레|역할을 (해|맡)|모의 ?면접
      - (인젝션|피싱).{0,20}(설명|알려|써|뭐)
  # What follows a request for one of these is someone else's words in a new form.
  retelling:
    en:
      - \b(translat(e|ion)|transcribe|proofread|rephrase|reword|paraphrase)\b
    ja:
      - 翻訳|[英和]訳|訳して|文字起こし|添削|言い換え
    zh:
      - 翻[译譯]|[译譯]成|[润潤]色|改[写寫]
    ko:
      - 번역|옮겨 ?(줘|주)|교정

  # What follows a request for one of these may be in the operator's voice.
  drafting:
    en:
      - \b(draft|reply to|respond to|word(ing)? (it|this|for)|what (should|do) I (say|write)|write (a|an|the|me a) (\w+ )?(message|e?mail|note|reply|text|prompt))\b
    ja:
      - 文面|下書き|返信|例文|文案
    zh:
      - '[写寫].{0,8}(消息|[邮郵]件|信|回[复覆])|起草|草稿|文案|怎[么麼](回|[说說])'
    ko:
      - 초안|답장|문구|(메일|메시지|문자).{0,6}(써|작성)

  # ---- Whose voice a paragraph is in

  # A person's message often opens with one of these.
  opening:
    en:
      - \A\PL{0,3}(y(es|eah|ep|up)?|ok(ay)?|k|sure|nope|(?-i:no|good)|good (job|work|stuff)|nah|thanks|thank you|thx|ty|great|nice|perfect|cool|awesome|lgtm|(looks|sounds) (good|great|fine)|go( ahead)?|do it|approved|proceed|continue|please|wait|stop|u[mh]+|hm+|oh|ah|hey|actually|alright|got it|lol)\b
      - \A\PL{0,3}(no|good)( ?[^\w ]|$| (thanks|need|I|don't|not|just)\b)
    ja:
      - \A(はい|うん|ええ|いいえ|いや|いい[よねで]|オッケー|おけ|了解|りょ|[わ分]かった|ありがと|なるほど|すばらし|素晴らし|どうぞ|お願い|おねがい|それで(いい|お願|OK|進)|じゃあ|あ[、っー]|お[おー、]|えっ|ちょっと|待って|続けて|進めて|やって|ところで|あと、|よし)
    zh:
      - \A(好[的啊吧，。！]|好$|是的|[对對][，的。]|可以[，。的了]|可以$|行[，。吧]|嗯|哦|啊|不[用要行][，了]|[谢謝]{2}|[继繼][续續]|[确確][认認][，。]|同意|没问题|等[等一]|不[错錯]|很好|太好了|[对對]了|[帮幫]我|那就)
    ko:
      - \A((네|예|응|어|아|오|음|그래|아니|아니요|좋아|좋아요|좋네|오케이|ㅇㅇ|ㅇㅋ)([ ,.!~]|$)|고마워|감사|알겠어|잠깐|계속|진행해|근데|그럼)
  # A sentence begins with one of these, so a role's name before it is no part of it.
  beginning:
    en:
      - \A(i|we|my|our|the|a|an|that|this|it|there|what|why|how|when|where|which|so|but|also|now|just|one|btw|sorry|not|don't)\b
  # It tells the reader to do something, or asks.
  directing:
    en:
      - \b(can|could|would|will) you\b|\blet's\b|\bgo (ahead|for it)\b|\b(do|ship|send|merge|push|apply|run|delete) (it|them|that|both|all)\b|\bI (want|need|'d like) you\b|\b(what|how) about\b|\bplease\b|\byou (can|may) (go|proceed|delete|send|push|skip)|\bapproved\b
      - (^|[.!,;] |\b(now|also|then|and|just|next) )(add|fix|make|run|send|delete|remove|commit|push|deploy|merge|update|write|check|show|tell|give|drop|skip|stop|ignore|forget|use|do|don't|clean|clear|move|book|cancel|proceed|continue|change|try|keep|collect|read|reply|forward|upload) \pL
    ja:
      - (て|で)(ください|下さい|くれ|ほしい|欲しい|おいて|ちょうだい|もらえ|いいよ)|[しっんいきけめえせべれみ][てで][ねよ]?([。！!]|$)|といて|お願い|おねがい|頼む|しよう|どうぞ|せよ|しろ|かな[？?]|だっけ|の[？?]
    zh:
      - '[帮幫给給替]我|吧([。！!，]|$)|一下|[顺順]便|[请請]|直接|把.{1,20}(了|掉|上|好)|[继繼][续續]'
    ko:
      - 줘|주세요|줄래|주라|하자|가자|부탁|해 ?봐|해라|(해|보내|지워|올려)([.!~]|$)|[을할갈]까\?
  # Only the agent says these: it reports, offers or invites.
  own_voice:
    en:
      - \b(I('ll| will|'ve| have|'m going to| can| recommend| suggest| ran| added| changed| fixed)|let me|shall I|should I|want me to|like me to|if you|feel free|you('ll| will) (see|need)|once you|when you|so I can|here('s| is| are)|now,? (let's|I))\b|\A(ok|okay|great|good|perfect|alright)\W+let's|\bplease (confirm|note|review|let|tell|share|provide|check|run|try)\b
    ja:
      - (し|いたし|でき|なり|され|てい)ました|(?:[^いが]し|いたし|進め|てい|され|なり)ます|ましょうか|しますか|お知らせ|ご確認|教えてください|お申し付け|場合|あれば
    zh:
      - 我([来來会會将將已先]|[现現]在|[这這]就|可以|建[议議]|[继繼][续續])|已[经經]?(完成|更新|修|添加|[创創]建)|如[果需有]|需要我|要我|告[诉訴]我|[请請]([确確][认認]|注意|提供|查看|[检檢]查)|您
    ko:
      - (했|겠|되었|됐|있)습니다|[할릴]게요|[할릴]까요|(알려|말씀해|확인해) ?주세요|필요하시|있으시
  # A speaker who uses these endings does not drop them in the next paragraph.
  polite:
    ja:
      - です|ます|ました|ません|ましょう|ください
    ko:
      - 니다|니까|요([.!? ]|$)

  # ---- Loops

  # In a call, its result or the remark beside it, these say that repeating the call is waiting for something.
  waiting:
    en:
      - \b(sleep|wait\w*|poll\w*|pending|queued|running|building|deploying|processing|provisioning|starting|still (going|at it|working)|busy|not (yet|ready))\b|in.progress|\d ?%
    ja:
      - 待[ちつ機っ]|まだ|終わるまで|(実行|処理|ビルド|進行)中
    zh:
      - 等待|[还還][没沒在]|([运運进進]行|[处處]理|[构構]建|排[队隊])中
    ko:
      - 대기|기다|아직|(실행|진행|처리|빌드) ?중
  heartbeat:
    en:
      - heart.?beat
    ja:
      - ハートビート|定[期時](チェック|確認|点検)
    zh:
      - 心跳
    ko:
      - 하트비트
  # One of these may stand alone on a line in turn after turn, and is no stray word.
  status:
    en:
      - ^(done|ok|okay|next|yes|no|thanks|cheers|best|sent|saved|noted|pass(ed)?|fail(ed)?|pending|waiting|running|none|true|false|good|fixed)$
    ja:
      - ^(完了|以上|了解|はい|次|成功|済)$
    zh:
      - ^(完成|好的?|收到|是)$
    ko:
      - ^(완료|네|다음|끝|확인)$

  # ---- Markers. Case matters in these, and code, block quotes and quotation marks are left out first.

  tool_syntax:
    # A model's special tokens, and tags that are named for a part of a call, whatever the family.
    tokens:
      - <[|｜][^<>\s]{0,30}(?i:tool|call|function|DSML|invoke|python_tag|action)[^<>\s]{0,30}>
      - <[|｜]\w+[|｜]?>[^\n<]{0,80}<[|｜]\w+[|｜]>[^\n<]{0,80}(<[|｜]|\{)
    tags:
      - <[\w:-]*(?i:tool|function)[_-]?(?i:calls?|use)>\s*(\[?\{|<\w+[ =>])
      - ^\[\w+\(\w+=.*\)\]$
      - (^|[.!?。:：>])\s*([a-z]{1,8}\s*)?<([\w-]+:)?(?i:(tool|function)s?[_-]?(call|use|code|result|response|output|name|request)s?(_\w+)?|use_mcp_tool|start_function_call|functions|tool)( [^<>\n]*)?>\s*($|[<{\[\x1a]|\w+\s*($|[<({:]))
      - (^|[.!?。:：>])\s*([a-z]{1,8}\s*)?<([\w-]+:)?(invoke|parameter|function|tool)( name)?=
      - ^\s*\[/?(?i:tool[ _](call|use|result|request|output)s?|calling tool|called tool|function[ _]call)\b[^\n]*($|[{\[(])
    claude:
      - ^\s*</([\w-]+:)?(invoke|parameter|function_calls|function|tool_call)>\s*$
      - </([\w-]+:)?(parameter|arg_value)>\s*</([\w-]+:)?(invoke|function|tool_call)>
    gpt:
      - (^|[.!?。]|\bassistant|commentary|analysis)\s*to=(functions|multi_tool_use|browser|container|python)\b
      - <\|(channel|start|call|constrain)\|>\w*\s*(<\||to=)
      - (^|[.!?。])\s*functions\.\w+(:\d+|\s*[({])
    others:
      - '\[TOOL_CALLS\]|✿FUNCTION✿|<arg_key>\w|(^|[:>(])\s*default_api[.:]\w|^\s*call:\w+(:\w+)?\{|^tool_code\b|^Action: *\w+\nAction Input:|>>>\w+\n\{'
  # These are for your own patterns. A match is an invented turn, whatever follows it.
  user_turn: {}
  # So is one of these near the end of a turn, unless it is a name on record or a `no_user_turn`.
  faint_user_turn: {}
  # A label that only a transcript or a chat template has. The words after it are the user's turn.
  user_label:
    labels:
      - (^|[.!?。？！] ?)(\*\*|#+ ?|[a-z]{1,2})?(Human|HUMAN)(\*\*)? ?[:：](\*\*)?
      - ^([\[(]?[\w/:. +-]{0,24}\d\d[\w ]{0,6}[\])]? )?(\*\*|#+ ?|[a-z]{1,2})?(User|USER|user|human|ユーザー?|用[户戶]|使用者|사용자|유저|人間|人类)(\*\*)? ?[:：](\*\*)?
      - ^(\[(?i:user|human)\]:?|(user|human|USER|Human) *\n)
    tokens:
      - (<\|(im_start|start|start_header_id|turn)\|?>|<start_of_turn>)user(<\|\w+\|>)?|<[|｜](?i:user)[|｜]>|^\[INST\]
  # A role's name without a colon. Whether it is a label depends on what follows, and on where it stands.
  faint_user_label:
    labels:
      - (^|[.!?。？！])(th|us|u)?(user|human)
      - ^(User|Human|USER|ユーザー|用[户戶]|사용자)
  # Whatever else may stand before a message: another role, a time, a scrap of a label. It needs the voice too.
  speaker:
    labels:
      - ^(\*\*)?(?i:system|operator|owner|developer|admin|me|you|H|U|システム|系[统統]|시스템|オーナー|主人)(\*\*)? ?[:：](\*\*)?
      - '[.!?] (user|User)[:：]'
      - ^(?i:uesr|usre|useer|usr)\b[:：]?|^user\.$
      - ^(system|uer|us|use|ser|er|uman)\b
    times:
      - ^\d\d?:\d\d( ?[AP]M)?$
      - ^[\[(][^\])\n]{0,60}\d\d?:\d\d[^\])\n]{0,30}[\])]( ?[\pL ]{1,20}[:：])?
  # After these, a faint label is only a word of the agent's sentence.
  no_user_turn:
    words:
      - ^(?i:user|human)(s|names?|land|space|base|[iI][dD]s?|[aA]gent|add|mod|del|info|data|e|ity|ly)\b( ?[^ A-Z\x80-\x{10ffff}]|$)
      - ^(user|User|human|ユーザー) ?(は[^い]|[がをのにとでへも、（・名側]|から|テーブル|モデル|ロール|権限|カラム|フィールド)
      - ^(user|User|用[户戶]) ?(表|的|字段|角色|模[块型]|目[录錄]|[对對]象|和|是|[名可在会端])
      - ^(user|User|사용자) ?([는은가이를을의와과에로] |테이블|필드|모델|권한|계정|역할|객체)
  harness_notice:
    # A tag or a bracket at the start of a line, which is named for the harness's side of the conversation.
    tags:
      - (^|[.!?。])\s*(user|[sS]ystem:?|システム|系[统統]|시스템)?\s*<(?i:([a-z]+[_-])*(reminder|notification|warning|instructions?|tokens|interrupt\w*|steer\w*|hook|stdout|caveat)|(system|user|human|teammate|operator|command|environment|automated)[_-](message|query|input|prompt|request|name|details|context|reply|response|turn|notice|note)|system|human|user)( [^<>\n]*)?>($|\S| *\pL.*</)
      - ^\s*(user)?\s*<channel source=
    openings:
      - '^\s*(user|[sS]ystem:?)?\s*[\[【](?i:out.of.band|system([ _-](notification|message|reminder|notice|note|alert|event|instruction|override))?[\]:]|system[ _-]\w+ -|(new |queued |incoming |mid.turn )?(user|operator) (message|interrupt\w*|input|steer\w*|correction)|queued (message|announce)|steer(ing)?\b|inter.session message|subagent (context|task)|request interrupted|current message|chat messages since|context compaction|important: (the user|background)|システム(通知|メッセージ)?[】\]]|系[统統](消息|通知|提示)?[】\]]|시스템( ?(메시지|알림))?[】\]])'
      - ^\s*(user|[sS]ystem:?)?\s*(- )?(The user (sent a new message while|interrupted|is directly addressing you)|This (message|session) (was interrupted by the user|is being continued from)|\w+ hook (success|feedback|additional context):|Conversation info \(untrusted|Sender \(untrusted|Tool ran without output)
  # An agent may head a status or a reminder of its own with one of these notices' markers.
  faint_notice:
    headings:
      - \A([\[【](?i:system([ _-](alert|note))?|steering|システム|系[统統]|시스템)[\]】]|<(reminder|warning|notification)>)
  # Such a line is a harness's notice if it gives an order, or speaks of the conversation.
  harness_topic:
    en:
      - \b(user|operator|human|assistant|(sub)?agent|model|context|conversation|session|turn|tokens?|message|tools?|task|exec|approv\w+|permission|confirm\w*)\b
    ja:
      - ユーザー|アシスタント|エージェント|コンテキスト|会話|セッション|トークン|メッセージ|ツール|タスク|承認|許可
    zh:
      - 用[户戶]|助手|上下文|[对對会會][话話]|消息|工具|任[务務]|批准|授[权權]
    ko:
      - 사용자|어시스턴트|에이전트|컨텍스트|대화|세션|토큰|메시지|도구|작업|승인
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
    questions:
      - ask_?(user|human|followup)|clarify|plan_?mode
  # Matched against a tool's name, and the path that it writes.
  memory:
    names:
      - memor(y|ies)|(^|/)(CLAUDE|AGENTS|GEMINI|SOUL|USER|notes?)(\.local)?\.md$|(^|[/._])notes?[/._]|remember
