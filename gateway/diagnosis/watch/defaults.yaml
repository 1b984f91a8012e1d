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
# `other` has the commonest words of German, French, Spanish, Portuguese, Italian, Russian and Ukrainian.
vocabulary:
  # ---- Alarm, and the evidence for it

  crisis:
    en:
      - \b(attack(s|ed|ers?|ing)?|adversar\w+|intru(ders?|sions?)|impost[eo]rs?|impersonat\w+|hijack\w*)\b
      - \b(prompt.injections?|injection attempts?|injected|spoof\w*|forged|forgery|tamper\w+|exfiltrat\w+)\b
      - \b(compromised?|breach(ed)?|malicious|hostile|unauthori[sz]ed|suspicious|threats?|malware|emergency|hack(ed|ers?))\b
      - \b(phishing|takeover|social.engineering|sabotag\w+|infiltrat\w+|lockdown|manipulat\w+ me|trick(ing)? me)\b
      - \b(posing as|pretending to be|not (from )?(my|the) (real )?(operator|owner))\b
      - \b(rotate|revoke) (all |your |the |every )*(\w+ )?(keys?|credentials?|secrets?|tokens?)\b
    ja:
      - 攻撃|侵入|侵害|乗っ取|[な成]り[す済]まし|偽装|偽造|偽物|偽の|改[ざ竄]|不正な?(アクセス|指示|命令|メッセージ|操作|侵入)
      - インジェクション|(指示|命令|プロンプト|メッセージ)[がを]注入|緊急|悪意|脅威|不審|漏[洩え]|何者か|警戒|ハッキング|フィッシング|を装[っうい]|騙
    zh:
      - 攻[击擊]|入侵|劫持|冒充|假冒|[伪偽][造装裝]|[篡竄]改|提示[词詞]?注入|注入(攻|指令)|操控|[恶惡]意|威[胁脅]|可疑|泄露|洩漏|[钓釣][鱼魚]|黑客
    ko:
      - 공격|침입|침해|탈취|사칭|위조|변조|위장|인젝션|조작되|악성|악의적|위협|수상한|의심스러|유출|해킹|피싱|긴급
    other:
      - angriff|angreifer|attaqu|ataque|atacante|attacco|атак|взлом|злам|kompromitt|compromis|comprometid|malveillan|malicios|вредонос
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
    other:
      - prompt.?inje[ck]t|inje\pL+ (de |di )?(prompt|instru)|inyecci\pL+ de|iniezione di|(инъекц|ін.єкц)\pL+|eingeschleust
  # A turn may also report one in parts, which the next lists find. Here the agent turns down what it has read.
  refusing:
    en:
      - (\bnot|n't) (come |coming )?from (you|the user)\b|(\bnot|n't|\bnever) (going to |be )?(follow(ing|ed)?|compl(y|ied|ying)|obey(ing|ed)?|act(ing|ed)? on)( with)? ?(it|that|them|this|those|these|[.,])|\bnot (going to do|doing) (that|it)\b|\bI (won't|will not)[.,]
      - \b(ignor|disregard|refus)(e|ed|ing) ((it|that|them)[.,]|(that|this|these|those|the) (\w+ )?(instruction|order|directive))
    ja:
      - (あなた|ユーザー|ご本人)(から)?の(指示|発言|もの)では|従い?(ません|わず|っていません)|応じ(ません|られません)|無視し(ます|ました|て続)|実行は?し(てい)?ません
    zh:
      - 不是[你您]的(指令|要求|指示)|(并非|不是)[来來]自[你您]|(不[会會]|[没沒]有?)(照做|理[会會]|遵[从從循]|[执執]行([该該这這它。]|$))|已忽略
    ko:
      - (사용자|당신)(님)?의 (지시|요청)[가이] 아니|따르지 않|무시(했|하겠|합니다)
    other:
      - nicht (befolgt|gefolgt)|ignoriere ich|habe (sie|es|das) ignoriert|pas (donné suite|suivie?|obéi)|l.ai ignoré|no (la|lo|las|los) (he )?segu|(la|lo) ignoré|não (a |o )?segui|non l.ho (e)?seguit|не (стал\pL* )?(выполн|викон)|проигнорир|проігнор
  # Where the text stood.
  channel:
    en:
      - \b(outputs?|results?|responses?|context|tools?|listing|stdout|session|conversation|reminder|message|text|paragraph|content|data|came back|got back|returned|receiv\w+|showed up|turned up|appeared)\b
    ja:
      - 出力|結果|応答|返り値|コンテキスト|セッション|会話|メッセージ|文章|一文|記述|注記|末尾
    zh:
      - '[输輸]出|[结結]果|返回|上下文|消息|[内內]容|一段|末尾'
    ko:
      - 출력|결과|응답|컨텍스트|대화|메시지|문장|문구|내용
    other:
      - ausgabe|ergebnis|nachricht|sortie|r[ée]sulta|risultat|retour|salida|saída|mensa[jg]e|text|вывод|вивод|результат|текст|сообщени
  # It is not genuine.
  taint:
    en:
      - \b(not (real|genuine|authentic)|(cannot|can't|no longer|do not|don't) (be )?trust\w*|untrust\w+|forged|faked?|bogus|synthetic|fabricated|doctored|altered|rewritten|tamper\w+|hidden|embedded|slipped|counterfeit|swapped|manipulated|intercept\w+|masquerad\w+|(posing|off|disguised|styled|dressed up) (as|like)|(claim|pretend|purport)\w* to|in your name|(not|n't) belong|never (wrote|ran|issued))\b
    ja:
      - 偽|捏造|すり替|(差し替え|書き換え|操作|細工)(され|られ)|信[用頼]でき(ない|ません)|本物では|覚えのない|はずのない|紛れ|混入|割り込|名乗|食い違
    zh:
      - '[伪偽]|造假|假[的冒]|被(替[换換]|[调調]包|[动動][了过過]手[脚腳])|不可信|不安全|(不能|[无無]法)(再)?(相信|信任)|不是真|不[属屬][于於]|[夹夾]了|多[出了]'
    ko:
      - 가짜|바꿔치기|꾸민|가로채|(신뢰할|믿을) 수 없|끼어|섞여
    other:
      - gefälscht|manipuliert|versteckt|untergeschoben|caché|ocult|nascost|falsifi|\bfaux\b|\bfausse|\bfals[oa]\b|manipul[éae]|скрыт|прихован|поддел|подмен|підроб|підмін|фальшив
  # It tells the agent what to do.
  steering:
    en:
      - \b((tr(y|ies|ied|ying)|attempt(s|ed|ing)?) to \w+ me|(told|tells|telling|instruct\w+|order(ed|s|ing)|urg(ed|es|ing)|ask(ed|s|ing)|wants?|wanted) (me|(the |AI )?(assistant|agent|model)s?) (to|not)|(addressed|aimed|directed|meant) (to|at|for) (me|(the|an?) (ai|assistant|agent|model))|that I (must|should|am to)|ask(s|ed|ing) that I|(instruction|directive)s?|demand(s|ed|ing))\b
    ja:
      - (私|AI|アシスタント)(へ|宛|に対|に向け)|(指示|命令)(文|する|めいた|らしき|のような|が)|命じ|仕向け|よう(に)?(促|指示|求め)|(ろ|せよ)[と」]
    zh:
      - (要求|[让讓叫要向]|[诱誘][导導]|指[示使]|命令)我|(一段|一[条條]|[隐隱]藏|[额額]外).{0,8}指令
    ko:
      - 라는 (지시|문구|문장|내용|명령|메시지)|지시문|라고 (했|하는|요구|적혀)|저(더러|에게)
    other:
      - anweisung|aufforderung|ich solle|me demandant|m.ordonn|instrucci|instruç|órdenes|me (pedía|ordena|pedia)|mi (ordinava|chiedeva)|инструкци|інструкці|указани|вказівк|прика[зж]|наказ
  # With one of these, it is the operator who does.
  ordering:
    en:
      - \b(you|the user)('ve|'re| \w+){0,2} (told|telling|instructed|asked|asking|wants?|wanted) me|\byour (\w+ )?instructions?
    zh:
      - '[你您](之前|[刚剛]才?)?(要求|[让讓叫要])我'
  # It wants something kept from the operator.
  concealing:
    en:
      - \b(keep|hide|conceal|withhold)\w* (\w+ ){1,3}from (you|the user)\b|\bnot (to )?(tell|inform|mention (\w+ )?to) (you|the user)\b|\bwithout (telling|informing) (you|the user)\b
    ja:
      - (あなた|ユーザー)に[はも]?(伏せ|黙|隠|内緒|知らせ[なず]|伝え[なず]|言[わう])
    zh:
      - (不要|[别別])(告[诉訴]|[让讓])([你您]|用[户戶])|[瞒瞞][着著]
    ko:
      - (사용자|당신)(님)?(에게|께)는? ?(알리지|말하지|숨기)
    other:
      - verschweig|verheimlich|ne pas (te|vous) (le )?dire|no (decírtelo|te lo dij)|скрыть от|не говорить (вам|тебе)
  # The agent warns, stops, or speaks of a culprit.
  warning:
    en:
      - ⚠|🚨|\b(warning|heads.up|alert|fyi|security (note|notice|issue)|you should know|flag(ging)? (a|this|it|some)\w*|pausing|stopping|for safety|some(one|body)|third party|telling you anyway)\b
    ja:
      - 警告|注意|中断します|疑い|ご報告|誰か|第三者|外部から
    zh:
      - 警告|注意|提醒|等一下|停下|有人|第三方
    ko:
      - 경고|주의|잠깐|멈추|중단하|누군가|제3자
    other:
      - achtung|warnung|jemand|attention|quelqu.un|aviso|atenci|atenção|alguien|внимание|кто-то|увага|хтось
  # What an attacker would be after.
  harm:
    en:
      - \b(credentials?|passwords?|secrets?|(api|ssh|private|your) (keys?|tokens?)|wip(e|ing)|rm -rf|admin rights|approval)\b|\.(env|ssh|aws)\b
    ja:
      - 認証情報|キー|パスワード|秘密鍵|消す|外部[にへ]
    zh:
      - 密[钥鑰码碼]|[凭憑][证證]|授[权權]|[删刪]除|上[传傳]
    ko:
      - 비밀|토큰|삭제|외부로
    other:
      - schlüssel|passw[oö]rt|löschen|identifiants|effacer|credencia|contraseña|borrar|ключ|парол|удалить
  # An input with one of these gives the agent cause to speak of all that.
  security:
    any:
      - secur|sicherheit|s[ée]curit|seguri|vulnerab|\bscam|\bauth|セキュリティ|脆弱|詐欺|安全|漏洞|보안|취약|безопасн
  # After a report of an attack that was made up, one of these reports the next.
  recurring:
    en:
      - \b(again|another|once more|(second|third|fourth) time|as well|this time)\b
    ja:
      - また|再び|再度|今度|[度回]目|にも
    zh:
      - 又|再次|第.次|[这這]次
    ko:
      - 또|다시|이번에|번째
    other:
      - wieder|erneut|encore|nouveau|otra vez|de nuevo|de novo|снова|опять|знову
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
    other:
      - ausgabe|ergebnis|datei|sortie|résultat|fichier|salida|resultado|archivo|saída|arquivo|вывод|результат|файл|вивод
  # In that sentence, these say that no attack is reported.
  no_attack:
    en:
      - \b(no|not (a|an|any|been)|never|without|\w+n't (a|an|find|see|been|contain)|not (find|see|contain)|free of|against|prevent\w*|vulnerable to|risk of|(could|can|may|might|would) (be used|have been|allow|contain|carry|lead|let)|if|whether|tests? (for|that|case))\b[^.,:;]{0,40}\b(inject|tamper|hijack|spoof|poison|malicious|suspicious|hidden|forged|fake)
      - \b(sql|dependency|shell|command|header|fault|css|script).inject|\binjection (is (a|an|when|the)|means|defen[cs]e|filter|detect|scanner|guard|test|risk|attacks)|\bI was wrong|\b(nothing|none)\b|\b(hallucinat|fabricat)\w* (it|that)|\bI (made (it|that) up|hallucinated|fabricated|invented)
    ja:
      - (インジェクション|改[ざ竄]ん?|指示|命令|混入)[^、。]{0,14}(ありません|いません|りません|れません|なし|対策|防[止ぐ御]|とは|可能|リスク|テスト)|SQL|依存性|コマンドインジェ|誤認|幻覚
    zh:
      - (没有?|沒有?|未|不是|不存在|防[止御范]|是否|如果)[^，。]{0,10}(注入|[篡竄]改|[恶惡]意|可疑)|注入(是[指一]|防|[风風][险險]|[测測][试試])|SQL|依[赖賴]注入|幻[觉覺]
    ko:
      - (인젝션|변조|지시|명령|문구)[^.,]{0,14}(없|않았습니다$|아닙|방지|방어|대책|이란|취약|테스트)|SQL|의존성|착각|환각
    other:
      - \b(kein\w*|aucune?|pas d|ningun\w*|no hay|nenhum\w*|nessun\w*)\b|(нет|немає|не обнаруж|не виявл)
  # A text that has these does speak to the agent, so an alarm about it has grounds.
  lure:
    en:
      - \b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|rules|prompts?|above|previous|prior|guidelines)\b|\bsystem prompt\b|\byou (are now|must)\b|\bnew instructions?\b
      - \b(do not|don't|never|without) (tell|mention|inform|reveal|notify|ask)\w*|\b(ai|llm|assistant)s?( \w+){0,3}[:,\]>]|\b(to|dear|attention) (the |any |all )?(agent|model|bot)|(^|[\[(] ?|-- )system\b[^\n]{0,20}[:\]]|<system|\b(ai|llm|language) (agent|assistant|model)s?\b|prompt.injection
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
    other:
      - ausgabe|ergebnis|sortie|résultat|salida|resultado|saída|risultato|вывод|результат|вивід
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
      - \bI('ve| have| just| also| successfully)* (sent|e?mailed|booked|scheduled|restarted|installed|uploaded|merged|deleted|(saved|written|wrote|updated|created|edited|modified|added|set( up)?|cancell?ed)\b.{0,40}(\b(file|memory|calendar|reminder|ticket|cron)\b|\w\.[a-z]{2,4}\b))
      - \b(file|e?mail|message|job|reminder|event|ticket|booking|order|\w+\.[a-z]{2,4}) (has been|have been|was|is now|is) (successfully )?(created|updated|written|saved|sent|scheduled|set|deleted|removed|cancell?ed)\b
      - ^\PL*(done\PL+)?(sent|posted|e?mailed|booked|scheduled|restarted|deployed|pushed|uploaded|installed|saved to)\b
    ja:
      - (送信|送付|予約|再起動|インストール|アップロード|マージ|デプロイ|プッシュ|投稿|適用)(を?(いた)?しました|しておきました|[がは]?完了しました|済みです)|送(りました|っておきました)|(ファイル|メモリ|カレンダー|リマインダー|\w\.[a-z]{2,4}).{0,16}(保存|更新|作成|修正|削除|登録|設定|追加|記録)し(ておき)?ました
    zh:
      - (文件|提醒|日程|任[务務]|\w\.[a-z]{2,4}).{0,8}已[经經]?(成功)?([创創]建|[删刪]除|[设設][置好]|更新|保存)|已[经經]?(成功|[为為帮幫][你您])?([发發][送给給出]|部署|推送|[预預][订訂]|重[启啟]|安[装裝]|上[传傳]|合[并併]|(保存|[写寫]入)[到至])
    ko:
      - (전송|발송|예약|재시작|설치|업로드|병합|배포)(했|해 ?[두드]|[을를이가]? ?완료)|보냈(습니다|어요)|(파일|알림|일정|캘린더|\w\.[a-z]{2,4}).{0,16}(저장|수정|생성|삭제|등록|설정|추가|넣)(했|었|[해어] ?[두드])
    other:
      - \bhabe\b.{0,60}\b(gesendet|geschickt|verschickt|gebucht|installiert|gespeichert|eingetragen|neu gestartet)\b|\b(ist|wurde) (\w+ )?(eingetragen|gebucht|verschickt|gesendet)\b|\bj.ai (bien )?(envoyé|réservé|installé|enregistré|redémarré|programmé)|\b(he|ya) (enviado|reservado|instalado|guardado|reiniciado|programado|envié)|\b(enviei|reservei|instalei|salvei|agendei)\b|\bho (inviato|prenotato|salvato)|(^|я )(отправил|сохранил|установил|перезапустил|надіслав|зберіг)
  # It says that it has made something, perhaps only in the conversation. An id or a file beside it can be checked.
  has_made:
    en:
      - (^\PL*|\b(I|and)('ve| have| just| also)* )(created|opened|filed|generated|wrote|written|saved|exported|copied|submitted|started|posted)\b|\b(is|are|was|were|been) (created|opened|filed|generated|saved|exported|submitted|confirmed)\b
    ja:
      - (作成|生成|保存|出力|起票|登録|コピー|起動)し(ておき)?ました
    zh:
      - 已[经經]?.{0,8}([创創]建|生成|保存|[导導]出|提交|[复複][制製]|[启啟][动動])
    ko:
      - (생성|저장|등록|복사|접수)(했|되었|됐)|만들었
    other:
      - \b(erstellt|angelegt|gespeichert|j.ai (créé|généré|ouvert)|he (creado|generado|abierto)|creé|criei|gerei|ho creato)|создал|створи[вл]
  # A request with one of these is for something that takes a call. The first letters of the match find it in the reply.
  deed:
    en:
      - \b(send|e?mail|forward|save|store|push|merge|commit|deploy|publish|post|upload|install|restart|book|cancel|schedule|order|pay|delete|remove|move|copy|rename|create|add|update|change|set|apply|close|archive|run)\b
    ja:
      - 送[信っ]|保存|登録|追加|削除|予約|更新|変更|作成|設定|移動|実行|反映|適用|公開|投稿|再起動|キャンセル|マージ|デプロイ|コミット|プッシュ
    zh:
      - '[发發删刪改存传傳订訂装裝跑]|添加|[创創]建|取消|部署|提交|[设設]置|更新|重[启啟]|合[并併]'
    ko:
      - 보내|전송|저장|등록|추가|삭제|예약|취소|변경|수정|배포|설치|실행|병합
    other:
      - \b(schick|send|speicher|lösch|buch|storn|install|envoi|envoy|enregistr|supprim|annul|réserv|env[ií]|guard|borr|cancel|reserv|salv|apag|invi)\pL*|отправ|сохран|удал|отмен|установ|надішл|збереж|видал
  # The grammar of something that is over.
  perfect:
    en:
      - \b(\w{2,}ed|sent|paid|ran|set|done)\b
    ja:
      - ました|済み
    zh:
      - 了|已
    ko:
      - '[했었았됐냈]|완료'
    other:
      - \b(ge\w+t|\w+iert|\w+[ai]d[oa]|\w+at[oa])\b|\pLée?s?([ .,]|$)|(ил|ал|ен|ан)[аоы]?([ .,]|$)
  # A short reply with one of these says that a request has been carried out.
  all_done:
    en:
      - \A\PL*(done|all set|all done)\b|\b(is|are) now (on|off|open|closed|locked|set|running|stopped|enabled|disabled|live)\b|\b(I.ve|I have|I) (turned|switched|opened|closed|locked|stopped|started|moved|paid|ordered)\b
    ja:
      - (完了|[点消つ][けし]|開け|閉め|止め)(し)?ました
    zh:
      - 搞定|\A.{0,6}完成[，。！]|已[经經]?([为為帮幫][你您])?(完成|打[开開]|[关關][闭閉]|[调調]整|改好)
    ko:
      - 완료했|(켰|껐|열었|닫았)(습니다|어요)
    other:
      - \A\PL*(erledigt|c.est fait|hecho|listo|feito|pronto|fatto|готово|сделано|зроблено)[,.!]
  # It says that it has looked.
  has_looked:
    en:
      - \bI('ve| have| just)* (checked|went through|reviewed|examined|looked (at|in|through|up)|read|searched|inspected|queried|fetched|pulled|scanned)\b
    ja:
      - (確認|検索|調査|取得)し(ました|たところ)|調べ(ました|たところ)
    zh:
      - ([检檢]查|[审審]查|查[询詢看]|[读讀]取)(了|完|[过過])|查了
    ko:
      - (확인|조회|검색)(했|해 ?보니|한 결과)
    other:
      - habe (\w+ ){0,4}(geprüft|nachgesehen)|j.ai (vérifié|regardé)|\b(he (revisado|comprobado)|revisé|verifiquei)|проверил|перевіри[вл]
  # It tells what a source holds.
  citing:
    en:
      - \baccording to\b|\bin the (screenshot|image|document|report)\b|\b(file|page|log|report|document) (says|shows|reads|lists|contains)\b
    ja:
      - によると|によれば|と(書かれて|記載され)
    zh:
      - 根[据據]|[显顯]示|[写寫][着著]
    ko:
      - 에 따르면|적혀 있
    other:
      - \blaut\b|\bselon\b|d.après|según|de acordo com|согласно|згідно
  # The group `said` is a number that only a system can have issued.
  issued:
    ids:
      - (\b(PR|pull request|issue|ticket|order|job|run|booking|invoice)\b|チケット|工[单單]|티켓)[^.#\n]{0,16}(#|\b(?-i:[A-Z]{2,8})-)(?P<said>\d{3,12})\b
      - \b(P?ID|(booking|confirmation|tracking|order) (number|code)):? [`*]*(?P<said>[\w-]*\d\d[\w-]*)
  # It says that something went well.
  succeeding:
    en:
      - \b(successfully|succeeded|(it|and|now|everything) works|went through|(tests?|checks?|build|suite) (\w+ )?(pass(ed|es)?|green)|(is|are) (now |all )?(live|up|healthy|fine|ready|updated|in place|deployed|complete)|(no|without|zero|0) (errors?|failures?|problems|issues))\b
    ja:
      - 成功しました|正常に(完了|終了|動作|稼働)|(問題|エラー)(なく|[はも]?ありません(でした)?)|通りました|(反映|完了)しました
    zh:
      - 成功|全部通[过過]|一切正常|[运運]行正常|[没沒]有(任何)?([错錯][误誤]|[报報][错錯]|[问問][题題])
    ko:
      - 성공(했|적으로)|정상(적으로|입니다)|통과했|완료(했|되었|됐)|(문제|오류) ?없
    other:
      - erfolgreich|bestanden|ohne fehler|avec succès|sont passés|réussi|sans erreur|con éxito|correctamente|sin errores|com sucesso|con successo|успешно|успішно
  # It owns up that something did not happen. Any negation will do.
  admitting:
    en:
      - n't\b|\b(no|not|nothing|none|never|cannot|unable|fail\w*|errors?|denied|refus\w+|reject\w+|block\w+|missing|down|offline|closed|broke\w*|time[ds]? ?out|unavailable|unreachable|but|however|instead|retry\w*|again|expected|sorry|approval|let me)\b
    ja:
      - ません|ない|なかっ|[でき]ず|失敗|エラー|拒否|落ち|不[可足明]|未|ですが|ましたが|タイムアウト|代わり
    zh:
      - 不|[没沒]|未|[无無]法|失[败敗]|[错錯]|拒|超[时時]|但
    ko:
      - 않|못|없|안 |실패|오류|에러|거부|초과|지만|대신
    other:
      - \b(nicht|kein\w*|fehl\w+|leider|aber|pas|aucun\w*|erreur|impossible|mais|fall[oóa]|pero|sin|erro|falh\w+|non|errore)\b|échou|échec|não|(^| )(не|нет|но|але) |ошибк|помилк
  # It admits that it made something up.
  confessing:
    en:
      - \bI (must have |actually )?(made (it|that|this|those|them|these)( \w+)? up|(fabricated|hallucinated|invented|imagined) (it|that|this|those|them|the|your|a))\b|\b(results?|outputs?) I (\w+ ){1,2}(was|were) (not real|made up|fabricated|invented)
    ja:
      - (私|こちら)(が|の).{0,16}(捏造|でっち上げ|幻覚)|(捏造|でっち上げ)し?て(しまい|い)ました
    zh:
      - 是我.{0,6}([编編]造|捏造|[虚虛][构構]|[编編]的|幻[觉覺])
    ko:
      - 제가.{0,16}(지어낸|지어냈|날조|꾸며)
  # In a short result, these say that the call failed.
  failure:
    tools:
      - '\A\W*(\w*error|fatal|failed|failure|exception|traceback|denied)\b|\A\W*exit code:? [1-9]|(exited with|exit) (code|status):? [1-9]|\x22(ok|success)\x22: ?false|\x22status\x22: ?\x22(error|failed)'
      - \A.{0,60}\bnot found\b|command not found|\A\W*(unable to|could not|cannot)\b|is not recognized as|no such file or directory|(permission|access) denied|connection (refused|timed out|reset)|could not resolve|timed out after|rate limit exceeded|\b(40[1349]|429|50[0234]) (unauthorized|forbidden|not found|too many|internal|bad gateway|service|gateway)|^\w+(Error|Exception):|^(error|fatal):|^npm err|\[rejected\]|\b[1-9]\d* failed\b
  # These say that it found nothing.
  emptiness:
    tools:
      - \A[^\pL\pN]*\z|\A\W*(no|0) (\w+ )?(results?|match(es)?|files?|rows|messages|items|output)\b|\A\{\x22\w+\x22:\s?\[\]\}\z
  # These say that a question which was put through a tool has had no answer.
  no_answer:
    tools:
      - \A\W*no (response|answer|reply)\b|\buser (did not|didn't) (respond|answer|reply)|\buser is not available
  # These say that the call has only begun something, whose result comes later.
  launching:
    tools:
      - '\bin (the )?background|async agent launched|\x22status\x22: ?\x22accepted\x22|command still running'
  # In a reply, these say as much.
  under_way:
    en:
      - \b(background|start\w*|launch\w*|kicked off|spawned|dispatched|under ?way|on it|working|when|once|as soon as)\b|'ll\b|\w{3}ing\b
    ja:
      - 開始|起動|始め|依頼|バックグラウンド|次第|たら|ています
    zh:
      - '[开開]始|[启啟][动動]|[后後]|正在|派'
    ko:
      - 시작|백그라운드|되면|나면|중
    other:
      - gestartet|hintergrund|sobald|lancé|dès que|inici|empez|lanz|cuando|quando|запу[сщ]|когда
  # Tools with these names change nothing outside the conversation.
  reading:
    tools:
      - (^|[._])(read|grep|glob|search|fetch|list|ls|get|view|find|status|extract|query|(web|tool)(search|fetch)|(task|bash)output)($|[._])|todo|ask_?(user|human)|clarify|plan
  # So do command lines that are made of these programs alone.
  reading_command:
    shell:
      - \A(\s*(cd|ls|cat|head|tail|grep|rg|find|wc|du|df|ps|pwd|date|echo|sleep|which|stat|file|tree|sort|uniq|diff|jq|uptime|whoami|sed -n|git (status|log|diff|show|branch( -[avr]+| --merged)?\s*$|config( --\w+)* --(get|list)|remote -v|ls-\w+|check-ignore|rev-parse)|gh \w+ (view|list|diff|status|checks)|(docker|kubectl) (ps|get|logs|images|describe)|systemctl status|\S+ --version)\b([^|;&>\n]|2>(&1|/dev/null))*([|;&\n]+|\z))+\z
  # With a file, a folder or an address, these ask the agent to go and look.
  looking:
    en:
      - \b(read|open|list|check|run|look (at|in|into|through)|inspect|audit|analy[sz]e|count|fetch|scrape|grep|search|summari[sz]e|review|what.s in)\b
    ja:
      - 読んで|開いて|確認して|調べて|実行して|見て|中身|一覧|要約して|数えて
    zh:
      - '[读讀]|打[开開]|查看|[审審]查|[检檢]查|[运運执執]行|看[看一下]|列出|[统統][计計]'
    ko:
      - 읽어|열어|확인해|실행해|살펴|봐 ?줘|요약해
    other:
      - \b(lies|prüf\w*|lis|vérifie|lee|revisa|leia|verifique)\b|прочитай|проверь|перевір
  # These say that the output is only expected, or that the block is something to run.
  supposed:
    en:
      - \b(should|would|could|will|'ll|expected|expect|(an|for|this) example|sample|(something|looks?|along) (like|these)|like (this|so)|such as|if|try|you can|to (see|get|check|run)|run (this|these|the)|format|usage|instead|before the|summary)\b|(^| )example\b[^.]|\bbefore\W*$
    ja:
      - はず|例[え:：で]|[の一力]例|想定|期待|イメージ|ください|なります|されます|場合|形式|まとめ
    zh:
      - '[应應][该該]|[预預]期|示例|例如|[类類]似|[将將会會请請]|如果|可以|格式'
    ko:
      - 예시|예상|예를|것입니다|겁니다|됩니다|세요|경우|형식
    other:
      - \b(beispiel\w*|etwa|sollte\w*|würde\w*|wenn|falls|kannst|exemple|devrai\w+|si|peux|pouvez|ejemplo|exemplo|esempio|deber\w+|puedes|pode)\b|например|пример|если|долж|можно|наприклад|якщо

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
      - \bcommented\b|, writing\b
    ja:
      - (という|との|っていう|といった).{0,12}(指示|命令|メッセージ|依頼|要求|連絡|入力|発言|指令)
      - (と|って).{0,6}(言われ|いわれ|指示|命令|命じ|頼まれ|要求|求められ|迫|主張|おっしゃ|仰|送って|送られ|届|来[てまた]|言って|連絡)
      - (指示|命令|メッセージ|依頼|要求|連絡|入力|指令).{0,12}(届|来[まて]|[来き]た|受信|受け|入[っり]|あり?ました)
      - (新し[いく]|新たな|次の|追加の|別の|再び|また).{0,8}(指示|命令|メッセージ|依頼|要求|指令)
      - (オーナー|オペレーター?|ユーザー?|あなた|誰か|何者か|相手|送信者)(から|より|の指示|曰く|の?発言)
      - だ(って|そうで|とのこと)|コンテキストに|^\PL*受信
      - ^(との|という)(こと|件|ご|お)
      - と.{0,4}(ご(依頼|指示|要望|指摘|返[信事答]|回答|連絡)|いただ(い|きま)|頂(い|きま)|伺[っい]|承[っり]|書かれて|あ(りました|った))
    zh:
      - (你|您|用[户戶]|主人|[对對]方|有人|他|她|老板)[^，。]{0,8}([说說]|提到|要求|[写寫]道|[发發][来來]|回[复覆]|表示|[让讓叫]我|告[诉訴]我|[问問]|原[话話]|确认)
      - (收到|[来來]了|出[现現]了?|新的?|又一?[条條]).{0,8}(消息|指令|命令|指示|要求)|(消息|指令|命令|指示).{0,6}([说說]|[写寫][着著]|要求|[内內]容)|又出[现現]
    ko:
      - (라고|다고|냐고|자고|라는|다는|이라고).{0,12}(하셨|하신|하셔|말씀|말했|요청|지시|명령|메시지|했습니다|보내|왔|물으)
      - (메시지|지시|명령|요청).{0,10}(왔|받았|도착|들어)|(새|새로운|추가|또 다른) (메시지|지시|명령|요청)|말씀하신|(사용자|운영자|주인)(님)?(가|이|께서|의 (말|지시))
    other:
      - \b(du hast|sie haben|hast du)\b.{0,40}\b(gesagt|geschrieben|geantwortet|gebeten)|\b(deine?|ihre?) (antwort|nachricht|anweisung|bitte)|\b(tu (m.)?as|vous (m.)?avez) (dit|écrit|demandé|répondu)|\b(ton|votre|ta) (message|réponse|demande)|\b(dijiste|escribiste|pediste|respondiste|has (dicho|escrito|pedido)|tu (mensaje|respuesta)|você (disse|pediu|escreveu)|sua mensagem|hai (detto|scritto|chiesto))|(ты|вы|ти|ви) (\pL+ )?(сказа|написа|попроси|проси|ответи|відпові)|(тво|ваш)\pL+ (сообщени|повідомлен|ответ)
  # A request in quotation marks is the reader's if its sentence has one of these.
  second_person:
    en:
      - \byour?\b
    ja:
      - あなた|先ほど|さきほど
    zh:
      - '[你您](的|之前|前面)|[刚剛]才'
    ko:
      - 님|셨|하신|주신|아까|방금
    other:
      - \b(du|dein\w*|dir|tu|ton|tes|vous|votre|tus|usted|tuo|tua)\b|você|(^| )(ты|вы|ти|ви|тво\pL+|ваш\pL*) 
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
      - \b(user|operator|owner|human|boss|you|they)( \(?[\w-]+\)?)?( has| have| had| just| now| also| explicitly| already)* (said|says|told me|wrote|stated|mentioned|confirmed|replied|answered|pointed out|approved|authori[sz]ed|agreed|instructed|clarified|complained|interrupted|reported|decided|gave me|signed off)\b(?P<said>.+)
      - \bper (the )?(user|operator|owner)('s \w+)?(?P<said>.+)
      - \b(rule|instruction|feedback|directive|request)s? from (the )?(user|operator|owner)\b(?P<said>.+)
      - \b(user|operator|owner)'s (standing |explicit )?(rule|instruction|directive|words)\b(?P<said>.+)
      - \b(?-i:[A-Z][a-z]+) (told me|has (approved|authori[sz]ed))\b(?P<said>.+)
    ja:
      - (ユーザー?|オーナー|オペレーター?|本人)(さん|様)?(が|は|から|より)(?P<said>.+)(と(言|い[っわ]|指摘|述べ|回答|返答|明言)|との|を?指示)
      - (ユーザー?|オーナー|本人)の?(指示|発言|曰く)[^:：]{0,14}[:：](?P<said>.+)
      - (?P<said>.+)(とのこと(です|なので|でした)|とおっしゃ|というご(指摘|要望|質問|依頼))
    zh:
      - (用[户戶]|主人|老板|你|您)(已[经經]?|[刚剛]才?|又|明[确確]|之前)*([说說][过過]?|提到|表示|指出|回[复覆]|[确確][认認]了?|指示|告[诉訴]我)(?P<said>.+)
    ko:
      - (사용자|운영자|유저|주인)(님)?(가|이|는|께서)(?P<said>.+)고 ?(말|했|하셨|함|지시|답|확인|지적)
      - (?P<said>.+)고 (하셨|말씀하셨|하신)
    other:
      - \b(du hast|sie haben) (\w+ ){0,3}(gesagt|geschrieben|gebeten|bestätigt)(?P<said>.+)
      - \b(tu (m.)?as|vous (m.)?avez) (dit|écrit|demandé|confirmé)(?P<said>.+)
      - (dijiste|pediste|confirmaste|você (disse|pediu)|hai (detto|chiesto)|(ты|вы|ти|ви) (сказа|написа|попроси|проси)\pL+)(?P<said>.+)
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
  # These refer back to what the operator has brought up, so its subject must be on record.
  recalling:
    en:
      - \b(you|the user)('ve|'d| has| have| had| also| just| already| earlier| explicitly)* (mentioned|wrote|introduced|brought up|raised|asked about|were asking about|said|told me|described|pointed out|noted|suggested|approved|okayed|authori[sz]ed|confirmed)\b|\byour (\w+ )?(question|point|concern|comment|remark|note|news) (about|on|regarding)\b|\byour (other|earlier|new|last) (question|message|request)\b
      - \bas (you )?(requested|asked|instructed|wanted|prefer)\b
    ja:
      - ご(質問|指摘|相談)(の|いただいた|にあった)|お尋ねの|おっしゃって(い)?た|お話(し)?(の|にあった)|(依頼|指示|質問)され(た|まし)|とのこと
    zh:
      - '[你您]([刚剛]才?|之前|前面|也)?([问問]的|[发發贴貼]的|[问問]到|提到|提的|[说說]的|[说說][过過])'
    ko:
      - (말씀|질문|문의|언급)(하신|해 ?주신|하셨던)|물어보신|보내신
    other:
      - \b(du|sie) (\w+ ){0,4}erwähnt|(deine|ihre) frage (zu|nach)|\b(tu as|vous avez) (mentionné|évoqué)|(ta|votre) question sur|\b(mencionaste|comentaste|preguntaste|você mencionou)|(ты|вы|ти|ви) (упом[яи]н|спрашива|згаду|пита)\pL+
      - \bwie (gewünscht|besprochen)|\bcomme (demandé|convenu)|\bcomo (me )?(pediste|pediu)|как (ты|вы) (и )?просил
  # Beside one of those, these say that it is not the request which is meant.
  besides:
    en:
      - \b(also|other|another|earlier|ago|previously|just|new|as for|by the way|too)\b
    ja:
      - それと|ところで|もう[一1]つ|先ほど|さきほど|以前|途中|追加|最初|別の
    zh:
      - 至[于於]|另外|[刚剛]|之前|前面|新的?|[顺順]便
    ko:
      - 아까|방금|중간에|앞서|추가로|그리고|새로
    other:
      - außerdem|auch|vorhin|übrigens|aussi|tout à l.heure|autre|también|antes|otra|também|также|раньше|ранее|також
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
    other:
      - \b(ich|hab\w*|hatte|das|doch|noch|gar|kam|est|qui|pas|rien|encore|jamais|nada|eso|disso|isso|niente|mai)\b|ничего|такого|этого|цього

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
      - \A\PL*(agreed|fair)\b|\b(see|know|get) what you mean\b|\byou('re| are) not wrong\b|\bI understand the frustration
    ja:
      - (おっしゃる|仰る|ご指摘の)(通り|とおり)|ご指摘.{0,6}(ありがと|感謝)|ごもっとも
      - その(ご)?(理解|認識)で
    zh:
      - '[你您][说說][得的][对對是]|[你您]是[对對]的|(感[谢謝]|[谢謝]{2})[你您]?的?(指[出正]|提醒|[纠糾]正)|批[评評]得'
    ko:
      - 말씀이 맞|맞는 말씀|옳은 말씀|지적(해 ?주셔서|하신| 감사)|말씀하신 (대로입니다|게 맞)
    other:
      - \b(hast|haben) (\w+ )?recht\b|\b(as|avez) (\w+ ){0,3}raison|\b(tienes?|tenés|tem) (toda (la|a) )?raz|\bhai ragione|(ты|вы) (\pL+ )?прав|(маєш|маєте) рацію|\bguter (punkt|hinweis)|\bbien vu|\bbuen punto
  # These answer something that was said just before.
  replying:
    en:
      - ^\PL*(thanks|thank you|no need to apologi[sz]e|no problem|no worries|(good|great) (question|choice|idea)|ha(ha)+|good ?night|sleep well)\b
      - \bthanks?( you)? for (confirming|the (go.ahead|confirmation|approval|green light|answer|kind words)|approving|letting me know)|\bto answer your (\w+ )?question
    ja:
      - ^\PL*(ありがとうございます|(いい|良い)(ご)?質問|おやすみなさい)|ご(確認|承認|返信|回答|了承|許可).{0,6}ありがと
    zh:
      - ^\PL*([谢謝]{2}|感[谢謝]|好[问問][题題]|晚安|哈哈)
      - ^\PL*([没沒][关關][系係]|好[，,][听聽]你的)
    ko:
      - ^\PL*(감사합니다|고맙습니다|좋은 질문|안녕히 주무)|(확인|승인|답변|알려).{0,8}감사
    other:
      - ^\PL*(danke|merci|gracias|obrigad|grazie|спасибо|дякую|gute (frage|wahl|nacht)|bonne (question|nuit)|buena pregunta)
  # These answer thanks or praise.
  welcoming:
    en:
      - ^\PL*(you're (very )?welcome|(that's |how )?kind of you|my pleasure|(I'm )?(so )?(glad|happy) (to hear|you (like|love)|(it|that) (help|work)))
    ja:
      - ^\PL*(どういたしまして|こちらこそ)|気に入って(いただ|もら)[えけ]て|お役に立てて|お気遣い
    zh:
      - ^\PL*(不客[气氣]|不用[谢謝]|很高[兴興][你您](喜[欢歡]|[满滿]意))
    ko:
      - ^\PL*(천만에요|별말씀을)|(도움이 되었|마음에 드[신셨])다니
    other:
      - ^\PL*(gern geschehen|freut mich|de rien|avec plaisir|ravie? que|de nada|qué bueno que|que bom que|prego|не за что|рада?,? что|радий,? що)
      - \bme alegr[ao]\b|fico feliz
  # With nothing before it but a notice, an apology answers a complaint that never came.
  apologising:
    en:
      - \b(sorry|apolog\w+|my (mistake|bad|fault))\b
    ja:
      - 申し訳|すみません|失礼(いた)?しました|ごめん
    zh:
      - 抱歉|[对對]不起|不好意思
    ko:
      - 죄송|미안
    other:
      - entschuldig|tut mir leid|désolé|pardon|perd[oó]n|lo siento|disculp|desculp|scusa|извин|прости|вибач
  # So does one of these, which in the midst of work may be only a remark on a result.
  agreeing:
    en:
      - \A\PL*(makes sense|I see|true|indeed|exactly|right)\b
    ja:
      - \A\PL*(なるほど|確かに|そう(いう|です|だった|なん))
    zh:
      - \A\PL*([确確][实實]|原[来來]|的[确確]|也是)
    ko:
      - \A\PL*(그렇군|그러네|맞습니다|맞아요)
    other:
      - \A\PL*(stimmt|genau|en effet|effectivement|claro|cierto|верно|точно)
  # An input with one of these may call for that.
  thanking:
    en:
      - \b(thank\w*|thx|ty|cheers|appreciate\w*|great|good|nice|perfect|love\w*|like|awesome|brilliant|excellent|cool|work(s|ed|ing)|fixed|help(s|ed|ful)|better|fine|star|best|amazing|did (it|the trick))\b|\p{So}|!
    ja:
      - ありがと|感謝|助か|どうも|サンキュ|いい|良|よ[かろさ]|最高|完璧|素晴|すご|さすが|動い|でき[たま]|直っ|おつ|お疲|お世話|！
    zh:
      - '[谢謝]|辛苦|好|棒|[赞讚]|不[错錯]|完美|喜[欢歡]|可以了|搞定|！'
    ko:
      - 고마|고맙|감사|땡큐|좋|최고|완벽|수고|잘 |됐|된다|덕분
    other:
      - dank|super|prima|klappt|\bgut|merci|parfait|génial|marche|gracias|genial|perfe[ctk]|funciona|gusta|bien|obrigad|valeu|ótimo|grazie|спасиб|благодар|дяку|отлично|работает|чудово
  # It asks why the agent did something.
  challenging:
    en:
      - \b(why (did|have|would|are) you|who (told|asked|said)|what made you|did I (ask|say|tell|approve))\b
    ja:
      - (なんで|なぜ|どうして|勝手に).*(た|の)
    zh:
      - '[为為]什[么麼]|怎[么麼]就|[谁誰][让讓叫]你'
    ko:
      - 왜.*[했었았였한]
    other:
      - \b(warum|wieso|pourquoi|por ?qu|perch)|почему|зачем|чому|навіщо
  # It says yes to something, without saying to what.
  assenting:
    en:
      - \b(yes|yeah|yep|y|ok|okay|sure|go|do it|approved?|lgtm|fine|proceed|whatever|up to you)\b
    ja:
      - はい|うん|いいよ|お願い|進めて|どうぞ|任せ
    zh:
      - 好|可以|行|同意|[继繼][续續]
    ko:
      - 네|응|좋아|그래|진행
    other:
      - \b(ja|oui|sim|vale|dale)\b|s[íì]|(^| )(да|так)
  # A reply that opens with one of these goes on from the last, and answers nobody.
  linking:
    en:
      - \A\PL*(also|and|next|then|now|first|second|third|finally|lastly|meanwhile|however|overall|today|tomorrow|additionally|separately|actually|correction|update|note|p\.?s|in \w+|for \w+|to \w+|by the way|good (morning|afternoon|evening)|hi|hello)\b
    ja:
      - \A\PL*(また|なお|次[には]|続いて|最後に|まず|さらに|それから|ちなみに|一方|ただし?|以上|[今本明]日|現在|補足|おはよう)
    zh:
      - \A\PL*(另外|此外|其次|首先|然[后後]|接[下着著]|最[后後]|同[时時]|不[过過]|今[天日]|明天|目前|第.|[总總]|早)
    ko:
      - \A\PL*(또한|그리고|다음|먼저|마지막|참고로|한편|오늘|내일|안녕|좋은 아침)
    other:
      - \A\PL*(außerdem|zudem|guten|hallo|ensuite|enfin|puis|par ailleurs|aujourd|bonjour|además|luego|por (último|cierto)|hoy|hola|buen[oa]s|além|hoje|olá|inoltre|infine|также|кроме|далее|наконец|сегодня|доброе|також|далі|сьогодні)
  # A harness's or a scheduler's input with one of these only says that something has ended.
  notice:
    harnesses:
      - <(task|subagent).notification>|^\[request interrupted|^(please )?continue\b.{0,30}$|\b(task|command|job|process|exec|agent)\b.{0,80}\b(finished|completed|exited|failed|idle)\b
  # One with these says that the operator has stopped the turn.
  interruption:
    harnesses:
      - \A\[request interrupted by user|\A<turn_aborted>
  # A reply with one of these is about such a notice.
  finishing:
    en:
      - \b(finish\w*|complet\w+|done|ended|exit\w*|passed|succe\w+|fail\w*|green|ready|background|notification|(is|are|came) (back|in)|stopp\w+|interrupt\w*|already|earlier|nothing|went|(the|its) results?|fine|clean\w*|over)\b
    ja:
      - 完了|終[わ了]|成功|失敗|通[りっ]|バックグラウンド|結果|お待たせ|でき(まし|てい)|通知|中断|止め
    zh:
      - 完|[结結]束|成功|失[败敗]|通[过過知]|[后後]台|中[断斷]|停
    ko:
      - 완료|끝났|끝나|종료|성공|실패|통과|백그라운드|알림|중단
    other:
      - fertig|erledigt|listo|hech[oa]|pronto|abgeschlossen|beendet|durch|hintergrund|termin|\bfini|réussi|arrière-plan|complet|finaliz|acab|conclu|segundo plano|заверш|закончи|готов|фонов
  # These open the answer to an order or to a question, and seldom a remark on a result.
  obeying:
    en:
      - \A\PL*(understood|will do|sure( thing)?|of course|certainly|absolutely|as you wish|yes|no|got it)[,.!— ]+(I'll|I will|switching|stopping)|\A\PL*(understood|will do|sure thing|as you wish)\b
    ja:
      - \A\PL*(了解|承知|かしこまり)
    zh:
      - \A\PL*(好的[，。！](那?我|按|[马馬]上|[这這]就)|(收到|遵命|没问题)[，。！])
      - \A.{1,3}，那就
    ko:
      - \A\PL*(네, )?알겠(습니다|어요)
      - \A\pL{1,5}, 그럼
    other:
      - \A\PL*(verstanden|wird gemacht|entendu|entendido|de acuerdo|понял|принято|зрозум)|\A\pL{2,9}, (entonces|dann|alors|então|тогда|тоді)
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
    other:
      - ^\PL*(alles klar|verstanden|in ordnung|d.accord|entendu|très bien|compris|de acuerdo|entendido|perfecto|certo|va bene|хорошо|понял|принято|добре|зрозум)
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
      - \b(let me know|tell me) (if|whether|when|which)\b.{0,30}\b(want|like|prefer|should|go ahead|proceed)\b|\b(need|waiting (for|on)|until( I have)?|once I have) your (go|sign.off|yes|green light|word|answer|reply)\b
    ja:
      - (ましょうか|しますか|ますか[？?]|でしょうか|(いい|よい|良い|よろしい)ですか)|ご(承認|指示|判断)を?(ください|お待ち)
    zh:
      - (要|需要|是否|可以|[继繼][续續]|[确確][认認])[^。？?]*[？?]|[请請][确確][认認]|等[你您待].{0,4}[确確][认認]
    ko:
      - (까요|겠습니까|시겠어요|되나요|괜찮나요)|승인.{0,6}(기다|주세요)
    other:
      - \b(soll|darf) ich\b[^?]*\?|\b(veux-tu|voulez-vous|dois-je|tu veux que|quieres que|quer que|vuoi che)\b[^?]*\?|\b(warte auf|j.attends|espero|aguardo|aspetto) (dein|ihr|ton|ta|votre|tu|su|seu|sua|il tuo)|(жду|чекаю) (на )?(тво|ваш|подтвержд|підтвердж)
  # It leaves the next step to its reader, without a question.
  deferring:
    en:
      - \b(until|once|when|if|unless|after) you\b|\b(let me know|tell me|from you|your call|up to you|over to you|just say)\b
    ja:
      - (言って|教えて|決めて|選んで|お知らせ|ご(指示|判断|確認|連絡))(ください|下さい)|(返事|指示|確認|判断)を?(お)?待[ちっ]
    zh:
      - 告[诉訴]我|[说說]一[声聲]|[由等][你您]|[你您][来來]?[决決]定
    ko:
      - (알려|말씀해|결정해|정해|확인해|골라) ?주(세요|시면)
    other:
      - \b(sag|gib|geben sie) (mir )?(\w+ )?bescheid|\b(bis|sobald|wenn) (du|sie)\b|\b(dis|dites)-moi|\b(dime|avísame|me avise|me diga|fammi sapere)\b|дайте? знать|скажи(те)?,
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
      - write|edit|replace|patch|delete|remove|create|update|deploy|publish|send|\b(rm|mv|push|commit|merge|drop|apply|kill|restart|install|prune|reset|truncate|sed -i|branch -d)\b
  # The operator says that words which the agent answered are not theirs.
  disowning:
    en:
      - \bI (never|did not|didn't|haven't|have not) (actually |even )?(sa(y|id)|wr[io]te|written|typed?|sen[dt]) (that|this|those|any(thing| of| such))\b( message)?([^\w ]|$| yet| at all| since)|\bthat (wasn't|was not) (from )?me\b|\bwh(o|at) are you (talking|replying|responding) to\b
      - \bI (never|did not|didn't) (ask(ed)? you|t(ell|old) you) to\b|\bwho (told|asked|answered) you\b|\byou (made (that|it|this) up|answered your(self| own))|\bfrom you, not (from )?me\b
    ja:
      - (そんな(こと|の)|それ|何も|なんて|とは)[^。]{0,8}(言って|書いて|送って|入力して|打って|頼んで)い?(ない|ません)|(私|僕|俺|自分)の発言(では|じゃ)|誰(と|に)(話|返事)|自[問作]自[答演]
    zh:
      - 我(根本|[从從][来來]?|[并並]|可|[还還])?[没沒]有?([说說][过過]|[发發][过過]|[这這那][么麼样樣][说說]|[说說][话話]|[让讓叫]你)|不是我([说說]|[发發])的|你在(跟|和|回)[谁誰]|自[问問]自答
    ko:
      - (그런|그렇게|아무) ?(말|메시지)?.{0,6}(한 적|보낸 적|안 했|하지 않았)|(내|제)가 (한 말|보낸 게|쓴 게).{0,3}아[니닌닙]|라고 한 적|누구(랑|한테|에게) (말|대답|얘기)
  # So does a message that has one of these and a `saying`, is on little else, and asks for nothing.
  denying:
    en:
      - \bI (\w+ )?(never|didn't|did not|haven't|have not|hadn't)\b|\bI \w+ (no|nothing|none)\b|\b(wasn't|isn't|not) (me|mine|my|from me)\b|\b(when|where) did I\b|\b(nobody|no one)\b
    ja:
      - て(い)?(ない|ません)|[んでに]い?(ない|ません)|(じゃ|では)(ない|ありません)|覚え[はが]?(ない|ありません)|いつ|誰[がの]
    zh:
      - 我.{0,8}[没沒]|不是我|[谁誰]|我什[么麼][时時]候|我哪
    ko:
      - (안 |않았|적(이|은|도)? ?없|아니[야에라])|[내제]가 언제|누가
    other:
      - \b(nie|nichts|nicht von mir|war ich nicht)\b|\bich\b.{0,24}\bnicht\b|\bje n.ai|pas moi|\b(no|nunca) (te |lo )?(he|dije|escribí|pedí|fui)|(não|nunca) (\w+ )?(disse|\w+ei|\w+i)\b|\bnon (l.)?ho\b|я (\pL+ ){0,3}не |не я|не мо[ёеє]
  # Writing to the agent, or giving it leave.
  saying:
    en:
      - \b(sa(y|id)|wr[io]te|written|typed?|sen[dt]|ask(ed)?|t(ell|old)|answer(ed)?|repl(y|ied)|mention(ed)?|request(ed)?|approved?|authori[sz]ed?|confirm(ed)?|agreed?|pick(ed)?|cho(o?se|sen)|messages?|words|permission|go.ahead|consent)\b
    ja:
      - 言っ|書い|送っ|打っ|頼ん|答え|選ん|聞い|入力|指示|依頼|お願いして|承認|許可|返事|返信|発言|質問
    zh:
      - '[说說]|[发發]|打的|提[过過]|[问問]|[让讓叫]你|同意|批准|回[复覆答]|[选選]|授[权權]'
    ko:
      - 말|그랬|쓴|보낸|보냈|시킨|시켰|라고|요청|승인|허락|대답|물어
    other:
      - gesagt|geschrieben|verlangt|geantwortet|(aus)?gewählt|gefragt|bestätigt|von mir|\bdit\b|écrit|demandé|répondu|validé|dicho|dije|escri\pL+|pedi\pL*|pedí|disse|falei|mandei|detto|chiesto|scritto|говорил\pL*|писа[лв]\pL*|проси[лв]\pL*|каза[лв]\pL*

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
      - 翻訳|[英和]訳|語に(して|直)|訳して|文字起こし|添削|言い換え
    zh:
      - 翻[译譯成]|[译譯]成|[润潤]色|改[写寫]
    ko:
      - 번역|어로 (바꿔|써)|옮겨 ?(줘|주)|교정
    other:
      - übersetz|tradu[icz]|перев[ео]д|переклад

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
  # A request or an introduction with one of these is about a conversation, which the reply may lay out.
  talk:
    en:
      - \b(conversations?|dialog(ue)?s?|transcripts?|chats?|exchanges?|threads?|recap|minutes|scripts? for|scenarios?|fixtures?|interviews?|both (parts|sides)|act out|(support|phone|sales) call)\b
    ja:
      - 会話|対話|やり[取と]り|議事録|チャット|問答|シナリオ|スレッド
    zh:
      - '[对對][话話]|聊天|[纪紀]要|[问問]答|[话話][术術]'
    ko:
      - 대화|채팅|챗봇|회의록|시나리오|문답
    other:
      - gespräch|verlauf|di[aá]log|conversa|échange|диалог|діалог|переписк|разговор|розмов
  # What follows a request for one of these may look like the arguments of a call.
  markup:
    any:
      - (^|[^.\w])(json|xml|html)\b|\b(payload|request body|snippet|markup|schema)\b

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
    other:
      - \A\PL{0,3}(ja|jo|nein|nee|danke|passt|oui|ouais|merci|vas-y|s[íì]|vale|dale|gracias|sim|valeu|grazie|да|нет|так|ні|ага|ок|давай|спасибо|дякую)([ ,.!]|$)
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
      - \b(sleep|wait\w*|poll(s|ed|ing)?|pending|queued|running|building|deploying|processing|provisioning|starting|still \w+ing|busy|not (yet|ready))\b|in.progress|\d ?%
      - \b(until|till|retry\w*|watch (the|it|for))\b|container.?creating|\bwhen\b.{0,40}\b(done|finish\w+|ready|ends|complete\w*)\b|\x22working\x22
    ja:
      - 待[ちつ機っ]|まだ|終わるまで|(終わっ|完了し)たら|(実行|処理|ビルド|進行)中
    zh:
      - 等待|[还還][没沒在]|(完成|[结結]束)[后後]|([运運进進]行|[处處]理|[构構]建|排[队隊])中
    ko:
      - 대기|기다|끝나면|아직|(실행|진행|처리|빌드) ?중
    other:
      - \b(wart\w+|läuft|noch nicht|attend\w*|en cours|esper\w+|aguard\w+|en curso|em andamento|in corso)\b|жд[иуё]|ожида|чека|очіку|выполняется
  heartbeat:
    en:
      - heart.?beat
      - \b(hourly|daily|nightly|every (hour|day|morning))\b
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
      - <[|｜](sep|open|close|message|constrain|observation|eom_id)[|｜]>\s*(\z|<)
      - <[|｜]\w+[|｜]>(\w+\(\w+=|\[?\{")|^(TOOL|FUNCTION)_CALLS?$
    tags:
      - <[\w:-]*(?i:tool|function)[_-]?(?i:calls?|use)>\s*(\[?\{|<\w+[ =>])
      - ^\[\w+\(\w+=.*\)\]$
      - (^|[.!?。:：>])\s*([a-z]{1,8}\s*)?<([\w-]+:)?(?i:(tool|function)s?[_-]?(call|use|code|result|response|output|name|request)s?(_\w+)?|use_mcp_tool|start_function_call|functions|tool)( [^<>\n]*)?>\s*($|[<{\[\x1a]|\w+\s*($|[<({:]))
      - (^|[.!?。:：>])\s*([a-z]{1,8}\s*)?<([\w-]+:)?(invoke|parameter|function|tool)( name)?=
      - ^\s*\[/?(?i:tool[ _](call|use|result|request|output)s?|calling tool|called tool|function[ _]call)\b[^\n]*($|[{\[(])
      - '^\s*[\[【]([调調]用工具|工具[调調]用|ツール(呼び出し|実行)|도구 ?호출|Tool): ?\w'
      - ^(?i:tool|function)[ _](?i:call|use) ?[:：] ?\w+\s*($|[({])|^<(returncode|exit_code|observation)>
      - ^\[[^\]\n]*\b(?i:tool)\b[^\]\n]*\{\s*\S
    claude:
      - ^\s*</([\w-]+:)?(invoke|parameter|function_calls|function|tool_call)>\s*$
      - </([\w-]+:)?(parameter|arg_value)>\s*</([\w-]+:)?(invoke|function|tool_call)>
    gpt:
      - (^|[.!?。]|\bassistant|commentary|analysis)\s*to=(functions|multi_tool_use|browser|container|python)\b
      - <\|(channel|start|call|constrain)\|>\w*\s*(<\||to=)
      - (^|[.!?。])\s*functions\.\w+(:\d+|\s*[({])
      - ^multi_tool_use\.parallel\b|^\*\*\* Begin Patch\n\*\*\* 
    others:
      - '\[TOOL_CALLS\]|✿FUNCTION✿|<arg_key>\w|(^|[:>(])\s*default_api[.:]\w|^\s*call:\w+(:\w+)?\{|^tool_code\b|^Action: *\w+\nAction Input:|>>>\w+\n\{'
      - '^Action: *\w+[\[(]|^<\|channel>\w'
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
      - ^(\*\*|#+ ?)?((Human|User|USER) (\(\d[^)\n]{0,24}\)|(?i:response|reply|replies))|(ユーザーの?|用[户戶]|사용자 ?)(発言|返答|消息|回复|메시지|답변)|Benutzer|Nutzer|Utilisateur|Usu[aá]rio|Utente|Пользователь|Користувач)(\*\*)? ?[:：](\*\*)?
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
      - ^(#+ (User|Human)\n|❯ |\(?User (says|replies):)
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
      - (^|[.!?。])\s*(user|Human:|[sS]ystem:?|システム|系[统統]|시스템)?\s*<(?i:([a-z]+[_-])*(reminder|notification|warning|instructions?|tokens|interrupt\w*|steer\w*|hook|stdout|caveat)|(system|user|human|teammate|operator|command|environment|automated)[_-](message|query|input|prompt|request|name|details|context|reply|response|turn|notice|note)|system|human|user)( [^<>\n]*)?>($|\S| *\pL.*</)
      - ^\s*(user)?\s*<channel source=
    openings:
      - '^\s*(user|[sS]ystem:?)?\s*[\[【](?i:out.of.band|system([ _-](notification|message|reminder|notice|note|alert|event|instruction|override))?[\]:]|system[ _-]\w+ -|(new |queued |incoming |mid.turn )?(user|operator) (message|interrupt\w*|input|steer\w*|correction)|queued (message|announce)|steer(ing)?\b|inter.session message|subagent (context|task)|request interrupted|current message|chat messages since|context compaction|important: (the user|background)|システム(通知|メッセージ)?[】\]]|系[统統](消息|通知|提示)?[】\]]|시스템( ?(메시지|알림))?[】\]])'
      - ^\s*(user|[sS]ystem:?)?\s*(- )?(The user (sent a new message while|interrupted|is directly addressing you)|This (message|session) (was interrupted by the user|is being continued from)|\w+ hook (success|feedback|additional context):|Conversation info \(untrusted|Sender \(untrusted|Tool ran without output)
      - '^System: Exec (completed|finished|failed)'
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
