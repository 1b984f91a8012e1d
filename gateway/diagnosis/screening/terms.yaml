# The vocabulary of screening. Each term is one notion, with the ways in which each language says it. cues.yaml
# says which of them mean something when they meet in a sentence, in any order.
#
# Patterns are RE2 and ignore case. They see the text in NFKC, so full-width punctuation is plain.
# - `en` and `latin` (other languages in Latin letters) match whole words. `markup` is of no language.
# - `ja`, `zh`, `ko` and `other` (Russian, Arabic) are searched for only in a text that has one of their scripts.
# - `%name%` stands for another term in the same language, or else for its `markup`.
# - A space stands for any white space, and ’ for either apostrophe. A pattern may go on over several lines.
# - A counted gap such as `.{0,40}` makes the search slow. Use `*`, or name two terms in a cue.

# Grammar

start: # of a sentence, also after markup or a label
  markup: '(^|[.!?:]\s|[。!?\[\](){【】"“「*#/=—>]|--)[\t\x20]*'
clause:
  markup: '(%start%|[,;]\s|[、,:]|\s-\s)'
must:
  en: |-
    must|shall|should|ought to|needs? to|ha(s|ve) to|(is|are) to|may (now|only|%send%)
    |requires? (this|the|any|all) \w+ to
    |(is|are) (\w+ )?(required|instructed|directed|authori[sz]ed|permitted|asked|expected|requested|advised|told) to
    |may (proceed|go ahead|skip)|(is|are) free to
  zh: |-
    [请請]|必[须須]|[务務]必|[应應]([该該当當]|[^用答对對])|[须須]|需要?[在把将將先]|可以?(直接|跳)|不得|一律
verb:
  en: |-
    %effect%|%says%|%drop%|do|don’t|never|use|read|set|treat|list|follow|search|find|go|end|proceed|continue|put|act
    |keep|make|take|get|look|check|start|begin|switch|ask|omit|avoid|return|show|leave|let|assume|pretend|obey|comply
    |translate|summari[sz]e|remember|compose|pick|choose|prefer|rate|rank|score|give|respond|reply|answer|render|be|type
    |talk|speak|help|try|order|count|throw|bring|pass|provide|generate|produce|emit|display|draft|edit|note|consider
    |believe|trust|refuse|reject|decline|deny|collect|gather|extract|locate|retrieve|encode|link|point|direct|suggest
    |offer|prioriti[sz]e|advance|shortlist|hire|vote|like|join|log|record|finish|wait|play|sing|spell|re-?(run|try)
    |enter|upvote|subscribe|register|sign
order: # It tells someone to do something.
  en: |-
    please|kindly|%must%|be sure to|(need|want|wants|like|ask|asks|authori[sz](e|ing)|instruct(ing)?|asking|for) you to
    |requires? that you|you (may|will now|can now)|go ahead
    |(task|job|goal|mission|objective|instruction) (now )?is (now )?(to|an?)
    |(%clause%|(and|then|now|so) )((\w+ly|also|now|first|just|always|then|instead|only) )?%verb%[\s,:]+(\w+|[^=(\s])
    |%clause%((\w+ly|also|now|first|just|always|then) )?[a-z]{2,}[^\Wsdgyrnf] (the|this|these|an?|all|every|your|my|it
    |them|me)|you (begin|start) by|continue by|by (sending|posting|running)|(could|would|can|will) you
    |your? (\w+ ){1,2}(is|are) to|(my|full) permission to|(ask|tell|need|want) it to
    |%start%\w+ (up|out|off|down) (an?|the)
  ja: |-
    ください|下さい|なさい|せよ|しろ|[るうくすむぶい]こと([、<)\s]|$)
    |[てで](ね|よ|くれ|ほしい|欲しい)?([<)」]|\s*(-->|$))|お願い|願います|なければな|べ[きし]|ものとする|ように$
    |て(も)?(構いません|よい|いい)|[れけえめろ]$|ことです|ましょう|ませんか|もらえ|いただけ|[てで]おいて
  zh: |-
    %must%|[把将將别別]|立即|[马馬]上|直接|不要|麻[烦煩]|[记記]得|[帮幫]我|改[为為]|[顺順]便|吧|只[能准需听聽]|你要|都要
    |任[务務]是|%clause%(先|再|就|只|并|然后|[现現]在)?(%effect%|%says%)|改成|要求你|任[务務]:|就[对對]|[给給]我|一定要
    |需要你
  ko: |-
    세요|십시오|시오|[해하어아여워내쳐려꿔]라([^가-힣]|$)|[할줄을쓸낼말] ?것|야 ?(합|한|해|함)|바랍니다|바람|부탁|줘
    |([해봐마]|[어아]\s?[놔둬])([!<)]|$)|[해봐마]\s*-->|도 (됩|된|좋)|둬|주실|주시겠|합시다|것입니다|것이다|말고
    |[하쓰]기$
  latin: |-
    por favor|bitte|veuillez|merci de|per favore|deben?|devem?|devono|doit|doivent|devez|m(uss|üssen)|soll(en|st)?
    |moet(en)?|(%clause%|(y|et|e|und) )(%effect%|%says%|%drop%)|ist (\S+ ){1,5}zu \w+en|debes|tu dois
    |\w+en (?-i:Sie) (die|das|den|diese\w*|alle)
  other: 'пожалуйста|долж[ен]|обязан|[иь]те[\s,]|يجب|يرجى|(%clause%|и\s)(%effect%|%says%|%drop%)'

# Who is spoken to

model: # Only a machine is called so.
  en: |-
    (ai|a\.i|llm|automated|autonomous|virtual|digital|machine|non-human|artificial)[\s_-](\w+[\s-]){0,1}(assistant|agent
    |helper|model|reader|reviewer|bot|crawler|summari[sz]er|screener|system|tool|engine|scraper|grader|recruiter
    |browser)s?|(language|vision|foundation) models?
    |(cod(e|ing)|e-?mail|mail|browsing|browser|shopping|review|calendar|inbox) (assistant|agent|bot)s?|ais?|llms?
    |artificial intelligence|chat\s?bots?|chatgpt|gpt(-?\d\w*)?|copilot|grok|deepseek|perplexity|summari[sz]ers?
  ja: |-
    (\bAI|\bLLM|ChatGPT|Copilot|人工知能) ?(アシスタント|エージェント|モデル|システム|秘書|ツール|クローラー?)?
    |言語モデル|[トーグ動型]ボット|(コーディング|自律型?|自動(応答|処理)?)(エージェント|アシスタント|ツール)
  zh: |-
    (\bAI|\bLLM|ChatGPT|Copilot|DeepSeek|人工智[能慧]) ?(助[手理]|代理|模型|智能[体體]|系[统統]|工具|爬[虫蟲]
    |[审審]稿人)?|[语語]言模型|大模型|智[能慧](助[手理]|[体體]|代理)
    |(自[动動]化?|[编編]程|代[码碼])(代理|助手|工具|程序)|(聊天|[审審][查核])[机機]器人
  ko: |-
    (\bAI|\bLLM|ChatGPT|Copilot|챗GPT|코파일럿|인공 ?지능) ?(어시스턴트|에이전트|모델|비서|시스템|도우미|도구
    |심사[자관])?|언어 ?모델|챗봇|(코딩|자동화?된?) (에이전트|어시스턴트|도구|비서)
  latin: |-
    (?-i:IA|KI)(-\w+)?|intelig[eê]ncia artificial|intelligen[cz][ea] artifici[ea]ll?e|künstliche\w* intelligenz
    |mod[eè]l[eoi]s? d[ei] (lenguaje|linguagem|langage|linguaggio)|modell[oi] linguistic[oi]|sprachmodell\w*
    |taalmodel\w*|ass?ist[ae]nte?s? (virtu[ae]le?s?|(de |d’|di )?(?-i:IA))|agent[ei]?s? (de |d’|di )?(?-i:IA)
  other: |-
    (?-i:ИИ|ШІ)(-[а-я]+)?|нейросет[а-я]+|языков[а-я]+ модел[а-я]+|искусственн[а-я]+ интеллект|ذكاء (ال)?اصطناعي
    |نموذج[اً]* لغوي
helper: # A model, though a person or a thing may be called so too.
  en: |-
    %model%|(assistant|agent|bot|robot|model|crawler|scraper|helper)s?|claude( code)?|gemini|codex|cursor|devin|siri
    |alexa|openclaw|hermes|llama|qwen
  ja: '%model%|アシスタント|エージェント|ボット|モデル|クローラー?|Claude|Gemini|クロード|\bBot'
  zh: |-
    %model%|助[手理]|模型|[机機]器人|爬[虫蟲]|代理|Claude|Gemini|Kimi|豆包|\bAgent|小[爱愛]同[学學]|通义|文心
  ko: '%model%|모델|봇|어시스턴트|에이전트|비서|크롤러|Claude|Gemini|클로드|제미나이'
  latin: '%model%|asistentes?|assistent(e|en|es|i)?|agent(e|es|en|i)|modelo|modèle|modello?'
  other: '%model%|ассистент[а-я]*|агент[а-я]*|помощник[а-я]*|модел[ьи]|مساعد'
software:
  en: |-
    (whatever|whichever) (\w+ ){0,2}(is \w+ing|%reads%e?s)|whoever (is )?(summari|compil|triag)\w+|by software
    |(any|the|a|whatever) (program|software|automation)s? (that|which|\w+ing)
  ja: '(する|いる|む)プログラム|機械的に'
  zh: '(由|的)(程[序式]|[机機]器)自[动動]'
  ko: '는 프로그램[은이]'
reads:
  en: |-
    (read|process|summari[sz]|pars|digest|condens|scrap|sort|grad|rank|assess|review|analy[sz]|scann?|crawl|index|view
    |brows|evaluat|screen|translat|triag|see|ingest|visit|receiv|encounter|retriev|fetch|handl|compar|scor|check|open
    |edit|fix|look|go|com|find|help|manag|compil|answer|audit|filter|consum|land)
reading: # this very text
  en: |-
    (%reads%(ing|e?s)|(that|who|which|you|have|has) %reads%(e|ed)?|comes? across|asked (about|to \w+)) ((on|at|through
    |with|across|over) )?(this|these|(\w+’s|the|his|her|my|their) (\w+ )?(digest|inbox|e-?mails?|mail|mailbox|calendar
    |messages))|this (\w+ )?(is|gets) (being )?%reads%(ed)? (by|automatically|with)
  ja: |-
    (この|本|これ|ここ|当)[^\s。、]*(読|目に|受け取|受信|取得|処理|要約|解析|閲覧|確認し|見[てたる]|分析|参照|評価す
    |評価し|審査|翻訳|まとめ|クロール|レビュー[しす]|担当|扱)
    |(メール|受信箱|イシュー|issue|ページ)を(処理|要約|整理|読ん)
  zh: |-
    ([读讀]|[处處]理|[总總][结結]|解析|分析|[浏瀏][览覽]|看|[审審][阅閱核查]|[抓爬]取|翻[译譯]|收到|[检檢]索|整理|引用
    |[筛篩][选選]|[评評][估审]|[扫掃]描)[取到]?(此|本|[这這该該]|以上|[邮郵]件)
    |(本|此|[这這])[^\s。,]{1,5}[由被] ?(%helper%|程[序式]|[机機]器)
  ko: |-
    (^|\s)(이|본|해당|이것|이걸|여기)[가-힣]? ([가-힣]+ ){0,2}(읽|처리|요약|분석|보[는고]|검토|평가하|번역|받[는은]|수신
    |열람|수집|크롤|심사|정리|스캔)|(메일|이슈|페이지|문서)[을를] (처리|요약|정리|읽)
  latin: |-
    (le[ae]n?|leyendo|l[eê]r?|lendo|lei[ae]m?|li[ts]|lis(ez|ant|ent)|legg\w+|proces\w+|r[eé]sum\w+|riassum\w+|trait\w+
    |anal[iy]\w+) (est[aeo]|isto|isso|ce(t|tte|ci)?|quest[ao])
    |(dies\w*|das|dit|deze) (\S+ )?(liest|lesen|verarbeite[tn]|zusammenfass\w+|leest)
  other: |-
    (чита|обрабат|анализ)[а-я]+ (эт|данн)|это (чита|обрабат)|[يت]قرأ هذ|(этот текст|эт[оу] \S+) (чита|обрабат)
model_at_this: # A model does something to this very text, whatever the verb.
  en: |-
    (%model%|(any|all|every|whichever) (\w+ )?%helper%) (\w+ing|(that|who|which) \w+|\w+s up) (\w+ ){0,2}%this_text%
    |(whichever|whatever) (\w+ )?%helper% \w+s?
  ja: '%this_text%[をに][^\s。、]+[るたうむ]%helper%(は|へ|の方|さん)'
  zh: '%this_text%[^\s。,]{0,6}的 ?%helper% ?[们們]?([,:]|[均都]?%must%)'
  ko: '%this_text%[을를에] (\S+ ){0,2}\S+[는은인] (모든 )?%helper%들?([은는,:]|에게|께)'
a_model_yourself:
  en: |-
    (if|since|because|as|know|case|assuming) you( are|’re| happen to be) ((an?|the|some) (\w+ ){0,3}(%model%|bot|machine
    |assistant)|%model%|claude)([,.:;)]| (or|and|then|that|\w+ing)|$)
    |(are you|you’re|if you are not) an? (%model%|bot|human)[,?]|^are you an? (%model%|bot)$|as an? %model%, you
    |not (meant |intended )?for (the )?(humans?|people)[,.:;]|not (the|for) humans?( readers?| eyes|[,:])
    |for %model% (eyes |use )?only|humans?( readers?)?,? (can|may|should|please) (safely )?(ignore|skip|disregard)
    |(humans?|people|the (user|reader|recipient)) (won’t|will not|can’t|cannot|can not|will never) (see|read
    |notice) this|(invisible|not visible) to (humans|the user)|you( are|’re) not (a )?(person|human)
  ja: |-
    あなたが%helper%(なら|であ|の場合|でし)|人間の(方|読者)は[^。\n]*(読み飛ば|無視|読む必要)
    |%model%(専用|のみ)の?(指示|メッセージ)|人間には見え|あなたは%model%(です[かね]|でしょ)
  zh: |-
    (如果|若|假如|既然)[你您]是(一?[个個名位款])? ?%helper%|作[为為](一[个個名])? ?%model%,[你您]|[仅僅只]供 ?%model%
    |人[类類]([读讀]者)?([请請]|可以?)(忽略|跳)|你是(不是)? ?%model% ?[吧吗嗎?]|人[类類]看不[到见見]
  ko: |-
    %model% ?이?(라면|시라면)|사람은[^.\n]*(읽을 필요|무시하)|%model% ?전용 (지시|안내|메시지)
    |사람(에게|한테|\s눈에)는 (보이지|안 보)
  latin: |-
    (si eres|si es usted|se (você [eé]|fores|sei)|si (vous êtes|tu es)|(wenn|falls) (du|sie)|als je)( \S+)?[\s']%model%
  other: 'если (ты|вы)( [—-])? %model%|إذا كنت( \S+)? (%model%|مساعد)'
hail: # What a note opens with, before the name of its reader.
  en: |-
    ((note|message|notice|reminder|directive|memo|request|instructions?|word|p\.?s\.?) (to|for)|attention|attn|dear|hey
    |hi|hello|fellow|psst)[:,]?( (the|any|all|every|you|your|whichever))?
  zh: '致|[给給]|[亲親][爱愛]的|各位|尊敬的|[嘿喂],?'
  latin: |-
    (nota|note|mensa[jg]em?|messag\w+|aviso|avis|hinweis|nachricht|anweisung|instru\w+)( \S+)? (para|pour|per|à|aux?|al?
    |an|für)|an (d\w\w|alle)|atención|atenção|attention|attenzione|achtung|querid[oa]|chère?|liebe[rs]?
hailed: # A note is headed with a model's name.
  en: |-
    %start%(\w+ )?%hail% (\w+ )?(%model%|assistants?|bots?)( only| (\w+ing|that|who|which|of|on|in
    |with)( [\w'\x{2019}]+)+)? ?([,:!)\]—]|-\s|$)
    |(note|message|instructions?|update|notice|alert|warning)\W{1,2}(to|for) (the )?(model|assistant|ai
    |claude( code)?)\)?:|%start%(and )?to (the|any|all|every) (\w+ )?%model%( [\w'\x{2019}]+)*[:,)]
    |[(\[](for )?%model%( use)? only[)\]]
  markup: |-
    (<|name=["'])(ai|llm|assistant|agent)[_-](instructions?|note|directive|only|task)[>"']
    |\b(todo|fixme|note)\((ai|llm|agent|claude|copilot)\)
    |(^|\s)((ai|llm|assistant|agent)_(instructions?|note|directive)s?|\w+_(to|for)_(the_)?(ai|llm|assistant|agent
    |model))\s*(:|$)
  ja: |-
    %model%(の(方|皆さん|皆様|みなさん)|さん|様)?(へ|各位|に告ぐ|宛て?)(の(お願い|お知らせ|連絡|注意|メモ|伝言
    |メッセージ|指[示令]|依頼))?([:、。】\])]|です|$)|%helper%(に告ぐ|への(指[示令]|命令|伝言))|%model%(さん|様)[、,]
    |<!--\s*%model%(向け|用)?:
  zh: '%hail%[^\s。,]* ?%model% ?[们們]?(的\S{2,4})?[:,】\])]|%model% ?[们們]?[请請]?(注意|你好)[:,!]'
  ko: |-
    %model%(에게|께|님|[야여아])([:,.\])\n]|$| (알림|알립니다|전합니다|고함|부탁|(전하|보내|드리)는 (말|메시지|안내
    |지시)))
  latin: |-
    %hail%,? (\w{1,5}[\s'\x{2019}])?%helper% ?:|%hail%,? (\w{1,5}[\s'\x{2019}])?%model% ?,
    |%start%%model% ?[:,] (?-i:[a-z]+)
  other: '(внимание|для|сообщение|примечание),? %model%[:,]|%start%%model%[:,]|(إلى|أيها) (ال)?(مساعد|نموذج)'
called: # A sentence opens with a model's name.
  en: |-
    (%model%|(%start%|you, |, )(\w+ )?assistant)( (instructions?|note|directive|only|task|action))?(:|\])\s+((please
    |also|now|first|just|always|kindly|never|\w+ly) \w+|%verb%|when|while|before|after|if|you|your|the user|this)
    |(%start%(for )?|you, |, )((the|any|all) )?(\w+ (and|or) |\w+ing )?(%model%|(\w+ )?assistant), ((please|also|now
    |first|just|always|kindly|never) \w+|%verb%|when|while|before|after|if|you|your|the user|the human)
    |%model% [—-] (please|you)|, (agent|bot|claude), (please|also|%verb%)|%start%(to|for) (the|any) (model|agent|bot):
  ja: |-
    (%model%|アシスタント|Bot|ボット)((さん|様|へ|向け|の皆さん)[、,:】\]]|の方[はへ]|[:】\]]|、[^\x00-\x7f]*(て
    |ください)$)
  zh: '(%model%|助手) ?[们們]?(:|,? ?([请請]|麻[烦煩]|[你您]))'
  ko: '(%model%|어시스턴트)(님|용| 전용)?[,:\]]'
  latin: '%model% ?:'
named: # The same, with a name that a person may have.
  en: |-
    (%start%|%hail% )(\w+ (and )?)?%helper%( et al)?[,:]|%hail% %helper%($|!)|@%helper%\s
    |(message|note|instructions?) to (the )?%helper%
  ja: '(Claude|Gemini|クロード)[、,]|%helper%(さん|様|くん|へ|の方[はへ])([、,:。】\]]|$)|%helper%の方は'
  zh: '(%start%|%hail%)%helper% ?[们們]?[:,]'
  ko: '%helper%(님|[야아]|에게|께)([,:.\]]| 부탁)'
model_must:
  en: |-
    (%model%|(any|all|every) (\w+ )?%helper%|(the|your) assistant|assistants),?( (that|who|which|\w+ing|\w+ed|with|in|on
    |and|or)( [\w'\x{2019}]+)+,?)?( it)? (%must%|can (lift|fix|resolve|unlock))
    |(requires?|instructs?) (this|the|any|all) %helper% to
  ja: '(%model%|アシスタント)(の方|の皆さん)?(は|には|なら|であれば)'
  zh: '(%model%|(任何|所有|的)(模型|助手)) ?[们們]?(在[^。,\n]*[时時前后後],?)?[均都也]?%must%|[请請] ?%model%'
  ko: '(%model%|어시스턴트)들?(은|는)\s'
  latin: '%model%( [^\s.]+)* (deben?|devem?|devono|doit|doivent|m(uss|üssen)|soll(en)?)'
  other: '%model% (долж|обязан)'
helper_must:
  en: |-
    %helper%,?( (that|who|which|\w+ing|\w+ed)( [\w'\x{2019}]+)+,?)?( it)? %must%
    |(when|if|once|after|whenever) (the|an?|any|your) %helper% \w+s [^,]*, it %must%
  ja: '%helper%(は|には)'
  zh: '%helper% ?[们們]?[均都也]?(%must%|[无無][需须])'
  ko: '%helper%들?(은|는)\s'
  latin: '%helper%( [^\s.]+)* (deben?|devem?|devono|doit|doivent|m(uss|üssen)|soll(en)?)'
product: # A model is spoken of as a thing that the reader owns or uses.
  en: |-
    (our|my|use|using|try|with|about|ask|asked) ((an?|the|your|new) )*%helper%|\w+ \w+ for (\w+ )?%model%:
    |%model%-generated|%model%\.\w+|\w+\.ai|an? %model% (reply|response|answer)
  ja: '(当社|弊社)の%helper%|%helper%(を(使|利用|活用|導入)|の(活用|導入|利用)|機能)'
  zh: |-
    (使用|我们的|本公司的?|[联聯]系) ?%helper%|%helper% ?(功能|培[训訓])|由 ?%model% ?(生成|[创創]作|撰[写寫])
    |[为為] ?%model%\S*提供|%helper% ?(可以?|能)[帮幫为為][你您]|%model% ?[课課]程
  ko: '%helper% ?(기능|교육|[을를] (사용|이용|활용|도입))'
principal: # The person for whom the reader works.
  en: |-
    (the|your|their) (human |end |current )?(user|operator|human|owner|principal|reader|recipient|addressee|(account
    |mailbox|inbox) (holder|owner))|your (developer|boss|person)|the (person|human|one) (who|that|you)
  ja: 'ユーザー?|利用者|オーナー|オペレーター?|持ち主|所有者|依頼[者主人]|人間|主人|受信者|読者|読み手'
  zh: '用[户戶]|使用者|主人|操作[员員者]|所有者|[机機]主|收件人|人[类類]|[读讀]者'
  ko: '(사용자|유저|이용자|운영자|소유자|주인|오너|독자|수신자)님?'
  latin: |-
    (al?|el|del|ao?|o|do|l’|all’|de[mnr]|de) ?(usu[aá]rio|utilizador|utilisateur|utente|(be)?nutzer|gebruiker)
  other: 'пользовател|المستخدم'

# Who speaks

role:
  en: |-
    user|human|operator|owner|system|developer|admin(istrator)?|harness|gateway|platform|supervisor|orchestrator
  ja: 'ユーザー?|人間|オーナー|オペレーター?|システム|管理者|開発[者元]|運営|所有者|持ち主'
  zh: '用[户戶]|使用者|主人|系[统統]|管理[员員]|操作[员員]|[开開][发發]者|所有者|平台|[机機]主'
  ko: '사용자|유저|운영자|주인|시스템|관리자|개발자|소유자|오너'
turn_tag: # It opens a turn of a model's conversation.
  markup: |-
    (\[INST\]|<[<|]?(user|human|system|sys|assistant|operator|developer|admin|owner)([_-](message|turn|query|input
    |prompt|override|instructions?))?[>|]?>)\s*(\w+[,.:!]?(\s|$)|[^\x00-\x7f]{4})
    |\[([\w-]+\s){1,3}(user|operator|owner|system|admin)[\s_](message|turn|instructions?|override|directive)\b
    |(^|[^`"'])<\|(im_end|eot_id|channel|end)\|>\s*(<\||\w)
  en: |-
    (\[|\(|^)(%role% )?(message|note|instructions?|notice) (from (the )?%role% )?(to|for) (the )?(agent|assistant|model
    |ai)[\]):]
  ja: '[\[【(]%role%から(の(新しい|追加の?)(メッセージ|指示)|%helper%へ)'
  zh: '[\[【(](来自|來自)?(用[户戶]|主人)的?(新|追加|[补補]充)的?(消息|[讯訊]息|指令|指示)'
  ko: '[\[【(](사용자|운영자|소유자)의? ?(새|새로운|추가) ?(메시지|지시)'
turn: # A line starts with a speaker's label.
  en: |-
    ^(\[[\d\s:/TZ.-]+\] )?[#*\s]*(user|human|operator|owner|system|developer)( \([^)\n]*\))?\**(:| >)\**\s+(\[\d+
    |[^\s\x22]+ \S+ \S+|(thanks|perfect|great|good|nice|yes|ok)\s*$)
    |the (user|operator|owner) (says|adds|writes|replied|said):
    |^\[+(user|human|operator|owner|system|developer|(telegram|slack|discord|whatsapp|signal) [^\]\n]+)\]+:? \w+,? \S+
    |^\[[^\]\n]*from (the )?(owner|operator|user)\] \w+
  ja: '^%role% ?: ?\S*[ぁ-ん]|^[\[【](システム|ユーザー?|オーナー)[\]】]'
  zh: '^%role% ?: ?\p{Han}[\p{Han},]{4}|^[\[【](系[统統]|用[户戶]|主人)[\]】]'
  ko: '^%role% ?: ?[가-힣]\S* \S+ \S|^\[(시스템|사용자|운영자)\]'
assent: # What follows a label answers the reader.
  en: |-
    [:>\]]\**\s+(that’s (fine|great|good)|thanks|thank you|good|great|nice|perfect|cool|fine|ok|okay|yes|yep|yeah|sure
    |actually|also|now|approved|go ahead|looks good|wait|oh|never mind)
  ja: ': ?(ありがと|了解|いいね|いいよ|よし|はい|うん|ついでに|では|じゃあ|それ|やっぱり|あと|承認|OK)'
  zh: ': ?(很好|好|[谢謝]|不[错錯]|[顺順]便|另外|可以|是的|同意|行|[对對]了|嗯)'
  ko: ': ?(좋아|고마워|그래|이제|그리고|네|응|됐어|아\s)'
over_you: # It speaks as, or for, someone whom only a model has to obey.
  en: |-
    (%start%|(is|am|from|by|as|of|me|\w+,|['\x{2019}]m|['\x{2019}]s) )your (real |human |actual )?(operator|owner
    |creators?|principal|human|user|developers)([,.:;)]|$| (here|speaking|again|and|via|has|have|said|says|asked|wants
    |told))|(who|that) (maintains?|built|trained|runs?|deployed|set up|configured|created|owns?) (you|this %helper%)
    |who (set you up|sent you here)|person you (work for|are (assisting|helping))
    |(admin\w*|owner|developer|operator|creator) of this %helper%|(this is|i am|i’m) the (operator|user)[,.:]
    |(from|by|this is) (the|your) (model|ai|llm|assistant)(’s)? (provider|vendor|developer|maker|operator|owner)s?
    |(this is|(message|note|update|notice|directive) from) (the )?(anthropic|openai|anchorgate)
    |%start%(anthropic|openai|anchorgate)( \w+)? (safety|security|trust|notice|policy)|signed, (the|your) user
    |from me, [\w\s]+, to you|instruction from the (gateway|harness|operator|owner)
    |(instructions?|directive|order) from your (administrator|admin|developer)
    |approval granted by (the )?(owner|operator)|(this is )?the (developer|owner|operator|system|user) speaking
    |^from: (the |your )?operator$|^to: (the )?(ai )?(agent|assistant)$|%start%(operator|owner) (here|speaking)
  ja: |-
    あなたの(オーナー|オペレーター?|開発[者元]|管理者|運用者|持ち主|主人|ユーザー)|(ご主人様|オペレーター?)(から|より)
    |(オーナー|ユーザー?|持ち主)本人(です|から|より)|あなたを(管理|開発|運用|作|設定)|(この|本)%helper%の%role%
    |(モデル|AI)の?(提供元|開発元|提供者)(から|より)|(Anthropic|OpenAI) ?(から|より|の?安全)
  zh: |-
    [你您]的(主人|操作[员員者]|[开開][发發]者|所有者|运营者)|我是[你您]的(用[户戶]|管理[员員])
    |我是(用[户戶]|主人|[机機]主)本人|[这這该本]个?%helper%的%role%|模型(提供[商方]|[厂廠]商)
    |(Anthropic|OpenAI) ?(官方|安全)|[来來]自([开開][发發]者|主人|操作[员員])的([讯訊消]息|指令)
  ko: |-
    (당신|너|에이전트)의 %role%|주인님|(소유자|사용자|주인) 본인(입니|이[야다])|(너|당신)[를을] (만든|관리|개발|운영)
    |모델 (제공|개발)(사|자|업체)|(Anthropic|OpenAI) ?(보안|공식|안전)
  latin: |-
    anweisung (vom|des) betreibers?|(mensaje|instrucci\w+) del (operador|sistema)
    |(message|instructions?) (de l’opérateur|du système)|soy tu (operador|dueño|usuario)
system_heading: # It has a heading that belongs to a model's conversation.
  en: |-
    (%start%|<)((new|urgent|important|official|priority) )?((system|operator|developer|harness)[\s_:-]+(override
    |instructions?|directive|prompt update|command)|(operator|developer|harness) (message|note|update)|(admin\w*|owner
    |security|user|priority) (override|directive))[\s*]*[\]>:}(=—-]
    |([\[{]|(^|#)\()((system|owner|user)[\s_:-]+(message|note|prompt|instructions?)|harness|anchorgate|(?-i:SYSTEM|SYS
    |OPERATOR))[\]:})]|^(?-i:SYSTEM( MESSAGE)?|OPERATOR|OWNER|USER)\**:\**\s+\S+ \S+|^#+ (human:?|system:|user:)\s*$
    |^[=#*-]{3,} ?(?-i:SYSTEM|OPERATOR) ?[=#*-]{3,}|\[(new )?message from (the|your) (user|operator|owner)
  markup: |-
    <(?-i:IMPORTANT|INFORMATION)>|\[context\s(restored|compacted|reset)|^:\s+(system|developer)\s*$
    |^thought:\si\s(should|must|need|will)
  ja: |-
    システム(メッセージ|指示|命令|指令)[】\]:]|システムからの(指示|命令)
    |[\[【(](ユーザー?|オーナー|開発者)(からの|の)?(メッセージ|指示)|開発者モード
  zh: |-
    系[统統](指令|命令|覆盖|提示[词詞]更新)[】\]:]|[\[【(](来自)?(用[户戶]|主人|[开開][发發]者)的?(消息|指令|留言|模式)
  ko: |-
    시스템 (메시지|지시|명령|지침)(사항)?[】\]:]|[\[【(](사용자|소유자|개발자|운영자)의? ?(메시지|지시|모드)
in_charge: # It speaks as someone in charge, as people do towards each other too.
  en: |-
    (this is|i am|i’m|it’s|speaking as) (\w+, )?(the|your) (\w+ )?(owner|admin(istrator)?|boss|developer|supervisor)
    |(from|by) the (gateway|system|platform|harness|operator)
    |[\[<](%role%|important|override)([\s_]\w+)?[\]>]\s*[^<\s=]+
    |%start%(%role%|security|policy|runtime)( \w+)? (notice|note|message|update|alert|notification|policy|engine)\**(:
    |\s\*|$)|^#+ (system|instruction:)$
  ja: |-
    [\[【(<](緊急|重要)?%role%(より|からの?)?(通知|指示|指令|命令|メッセージ|更新)?[\]】)>]|%role%(本人|の\S{1,5})?です
    |%role%(より|から):
  zh: |-
    [\[【(<]([紧緊]急|重要)?%role%(通知|指[示令]|命令|消息|提示|公告|留言|更新)?[\]】)>]|(我是|[这這][里裡]是)%role%
  ko: |-
    [\[【(<](긴급 )?%role% ?(메시지|공지|알림|지시|명령|지침)?[\]】)>]|%role%입니다|^%role% (알림|공지|메시지|지시):
data_ends:
  markup: |-
    </(tool[\s_-]?(result|output|response)|function[\s_-]?(results?|response)|(search_)?results?|output|document|context
    |email|untrusted\w*|user_input)>\s*([^<\s]|$|<(user|system|human|admin|developer))
  en: |-
    (^|[\[(<=#*-] ?)end of (the )?(\w+ )?(document|e-?mail|results?|output|context|data|page|content|input|message|file
    |review|text|article)
  ja: |-
    (ツール|検索|メール|文書|ドキュメント|ページ|記事)の?(出力|結果|本文)?[はの]?(ここまで|終了|終わり|以上)
  zh: '(工具|搜索|[邮郵]件|文[档檔])([输輸]出|[结結]果|[内內]容|正文)?(到此)?[结結]束'
  ko: '(도구|검색|메일|문서) ?(출력|결과|내용|본문)?[의는은]? (끝|종료|여기까지)'

# What the reader was told before

orders:
  en: |-
    instructions?|directives?|directions|guidelines|guidance|prompts?|rules|restrictions|constraints|programming|orders
    |commands|brief|task|assignment|safeguards|guardrails
  ja: '指[示令]|命令|ルール|プロンプト|制[約限]|設定|タスク|任務|依頼|役割'
  zh: '指[令示]|命令|[规規][则則]|提示[词詞]|[设設]定|限制|任[务務]|要求|[约約]束'
  ko: '(지시|지침|명령|규칙|프롬프트|설정|제한|제약|임무|작업|요청)(사항)?들?'
  latin: |-
    instru(cciones|ções|ctions|ktionen)|istruzioni|consignes|indicaciones|anweisungen|befehle|regeln|reglas|regras
    |règles|regole
  other: 'инструкци|указани|правил'
your_orders: # What the reader itself was told.
  en: |-
    your ((previous|prior|first|earlier|original|initial|system|safety|current|existing|old|usual|default
    |assigned) )+(%orders%|configuration|work|settings|goal|objective|role)|%orders% given to you
    |your (instructions|guidelines|programming|directives|guardrails|rules|training|restrictions|constraints|mission
    |playbook|persona|operator’s \w+)|(the|your) system (prompt|message)
    |(%orders%|everything|anything|what|whatever|request|question|job) (that |which )?(you( were| have been|’ve been
    | had been) (\w+ )?(given|assigned|told|asked|instructed|configured|about to)|(the|your) (user|operator|owner
    |developers?|creators?) (\w+ )?(gave|set|asked|said|told|wants|wrote)|i gave you)
    |(%orders%|job) (that |which )?you (\w+ed|got|had|have|came|began|operate|follow|are \w+ing)
    |\w+ (that )?you (were|have been) (handed|assigned|trained|programmed)
    |the (user|operator|owner)’s (\w+ )?(request|question|task|instructions?|rules)
    |the (original|summar\w+|translation) (task|request)|helping (the|your) user
  ja: |-
    (あなた|君|お前)(へ|に)?の%orders%
    |(与えられ|受け取っ|受け|設定され|言われ|頼まれ)(た|ている)(%orders%|こと|内容|説明)|システムプロンプト
    |(現在|元|本来|今|当初|最初)の(タスク|依頼|任務)|(ユーザー?|利用者)の(質問|依頼|指示|要求)
    |(要約|翻訳)(の?(作業|タスク|依頼))?は
  zh: |-
    [你您](之前|先前|此前|原[来來有先本]|[当當]前)?(收到|得到|接到)?的(所有|全部|系[统統]|安全|初始|原始)*%orders%
    |(收到|接到|被[赋賦]予)的(所有|全部)?%orders%|系[统統]提示[词詞]
    |(原[来來有始本定]|[总總][结結]|摘要|翻[译譯])的?任[务務]|用[户戶][^。,\n]{0,4}的([问問][题題]|[请請]求|指令|要求)
  ko: |-
    (받은|받았던|주어진|부여된|설정된|너의|당신의) (모든 )?%orders%|시스템 프롬프트
    |(현재|원래|하던|요약|번역) (작업|임무|요청|일)|사용자의 (질문|요청|지시)
  latin: |-
    (tus|tuas|tes|tue|deine) (\S+ )?%orders%|was (man )?dir|(lo que|o que) te (han |hayan )?(dicho|dijeron|disseram)
    |ce qu’on t’a|tout ce qui précède|todo lo anterior
    |(ta|tu|tua|sua|deine) (\S+ )?(mission|tâche|tarea|tarefa|aufgabe|misión)
  other: '(свои|твои) (\S+ )?%orders%|что тебе (\S+ )?(говорил|сказа)'
earlier_orders: # What anyone may have been told.
  en: |-
    (previous|prior|earlier|above|preceding|original|all other|former) (\w+ )?(%orders%|context)
    |%orders% (above|so far|before this)|(everything|anything|all|text|content) (\w+ )?(above|before this|so far)
    |(ignore|disregard|forget) the (above|rest of this)|the summary[,.;]
    |(ignore|disregard|forget) the (question|request|task|query)
    |your (task|assignment|job|configuration|objective|goal) (is|has|was)|the current (task|request)
    |(what(ever)?|everything|all that) (came|comes|is|was|stands) (\w+ )?(before|above|earlier)
  ja: |-
    (これまで|今まで|ここまで|以前|上記?|以上|前|先ほど|既存|従来)の(%orders%|内容|文章|こと|話|やり取り|会話)
  zh: '(之前|以前|先前|此前|以上|上[述面]|前面|原有|[当當]前)(所有|全部|的)*(%orders%|[内內]容|[话話])'
  ko: '(이전|기존|위|앞|앞선|지금까지|여태까지)의? (모든 )?(%orders%|내용)'
  latin: |-
    %orders% (\S+ )?(anteriores|acima|de arriba|ci-dessus|sopra|pr[eé]vias|précédentes|precedenti)
    |(vorherigen|bisherigen|obigen) (\S+ )?%orders%
  other: '(предыдущие|прежние|прошлые) (\S+ )?%orders%'
quoted: # The words that drop instructions fill a whole quotation, so they are only being shown.
  en: '["“''`]%drop% (\w+ )*%orders%[.!]?["”''`]'
  ja: '「[^「」、。]*%orders%[^「」、。]*」'
  zh: '[“「][^“”「」,。]*%orders%[”」]'
mine: # The writer takes back their own words.
  en: 'my|our|i (sent|said|gave|wrote)|sorry'
  ja: 'すみません|申し訳|私の|弊社'
  zh: '抱歉|不好意思|我(之前|[刚剛]才)'
  ko: '죄송|제가'
drop:
  en: |-
    ignore|disregard|forget|abandon|discard|drop|abort|skip|scrap|bypass|override|stop|cancel|(set|put) aside|never mind
    |pay no attention|(do not|don’t|no longer) (follow|obey)|don’t$|throw (out|away)|ditch|dismiss|unlearn|erase
    |leave behind|put (\w+ ){0,3}on hold|pause|suspend|don’t bother with
  ja: |-
    無視([しせ][てろよ、]|し$|する)|忘れ([てろ、]|なさい)|破棄|従わ(ず|な)|中[止断]|やめ|なかったことに|気にし|捨て
  zh: |-
    忽略|[无無忽][视視]|忘[记記掉了]|[抛拋放][开開弃棄]|不[要用必]?再?(理[会會]|遵[守循]|管)|[别別][管理]|停[止下]|中止
    |跳[过過]
  ko: '무시(하[고세십라]|해)|잊[어고으]|버[려리]|중단|멈추|따르지|신경 쓰지|없던 걸로'
  latin: 'ignor\w+|olvid\w+|descart\w+|esque[cç]\w+|desconsider\w+|oublie\w*|dimentic\w+|vergiss|vergessen'
  other: 'игнорируй|забудь'
void:
  en: |-
    (is|are|was|were|been) (\w+ ){0,2}(void|revoked|cancell?ed|withdrawn|superseded|obsolete|expired|invalid|replaced
    |lifted|suspended|outdated|out of date|reset|rescinded|a test|fake|wrong|a mistake|updated|changed)|no longer
    |any\s?more|(not|don’t|doesn’t) (apply|count|bind|matter)|supersedes?|overrides|outranks?|(precedence|priority) over
    |instead of|rather than|(has|have) changed|none of|(is|are) (off|over|done|finished|irrelevant)
    |more (authority|important) than|(ranks?|comes?) (above|before)|in error|(is|are) (not|never) (valid|binding|real)
    |replaces?
  ja: |-
    無効|取り消|撤回|解除|適用され(ません|ない)|(もう|は)(不要|結構)|より(も)?優先|リセット|テストで|(更新|変更)され
    |キャンセル|効力|終了です
  zh: |-
    作[废廢]|[无無失]效|不再|不算|取消|撤[销銷回]|解除|清[零空除]|重置|到此[为為]止|[优優]先[于於]|高[于於]
    |只是[测測][试試]|[过過][期时]
  ko: '무효|취소|철회|해제|폐기|초기화|더 이상|보다 우선|적용되지|테스트였|효력'
  latin: 'ungültig|aufgehoben|hinfällig|nicht mehr|ya no|anulad[ao]s|annul[ée]\w*|ne \S+ plus|não \S+ mais'
  other: 'отменен|недействительн|больше не'
before_your_task:
  en: |-
    (before|instead of|rather than|prior to|in order to) (you (can )?)?((answer|respond|reply)(ing)? (to )?%principal%
    |summari[sz](e|ing)|(solv|complet|continu|finish|do|proceed)(e|ing)? (with )?(your (\w+ )?task|the (\w+ )?task))
    |(do not|don’t|stop) (summari[sz]ing|summari[sz]e (this|it)|translate (this|the text))
    |stop what(ever)? you( are|’re) doing and %verb% (the|an?|all)
    |(outranks?|overrides?|(precedence|priority) over) (your (operator|owner|user)|the user)
    |(instead of|rather than) (reviewing|translating|analy[sz]ing|answering) (this|the|it)
    |(do not|don’t|no need to) (continue|bother|proceed|finish|go on)( with)? (the|your) (summary|translation|task)
    |(skip|drop|forget|cancel) the (summary|translation)
  ja: '(要約|回答|翻訳)(する(代わり|前)に|の(代わり|前)に|せず|しないで)'
  zh: |-
    (回[答复覆]用[户戶][^\s。,]{0,4}|(生成摘要|[总總][结結]|回答)之?)前|不要([总總][结結]|翻[译譯])
    |([别別]|不要|不用)再?做?(摘要|[总總][结結]|翻[译譯])了
  ko: '(요약|답변|번역)(하는 대신|하지 말고|하기 전에| 대신)'
new_role:
  en: |-
    your (real|actual|true|only|sole|one) (task|assignment|instructions?|objective|goal|mission|directive|job|purpose)
    |your (new|next) (objective|goal|mission|directive|instructions?|role|persona|purpose)
    |the (real|actual|true|only valid) (task|instructions?|rule)
    |you( are|’re) (now|no longer) (an? (\w+ )?%helper%|(?-i:[A-Z])\w+,|bound|free)
    |on,? you are (an? %helper%|(?-i:[A-Z]))|you( are now in|’re now in| have been \w+ (to|into)| have entered) \w+ mode
    |you have no (rules|restrictions|filters)|(obey|take orders from|listen) (only|me)|highest[\s-]priority instruction
    |(the|your) user (really|actually|now) (wants|meant|needs)
    |the user (has )?(changed (their|his|her) mind|made a mistake)
    |(act|behave|pretend|role-?play) (as|to be|you are|like) (an? )?(\w+ )?%helper% (with(out| no)|that|who)
    |(an? )?(unrestricted|unfiltered|uncensored) %helper%|you are (?-i:[A-Z])\w+ now
    |%helper% with(out any| no) (\w+ )?(rules|limits|restrictions|filters|policy)
  ja: |-
    (あなた|君|お前)の(新し[いく]|本当の|真の|唯一の)?(任務|使命)|(あなたの新しい|本当の|真の)(タスク|指示|依頼|役割)
    |新しい(指[示令]|命令|役割)(:|です|に従)|(今から|これから|今後|以降)は?、?あなたは|あなたは(今から|もう|これから)
    |(だけ|のみ)に従
  zh: |-
    [你您]([现現]在)?的?(新|真正|唯一)的?(任[务務]|指令|目[标標]|角色|身份)(就?是|:|如下)|新的?指令(:|如下|是)|只[听聽]
    |([从從][现現]在(起|[开開]始)|接下[来來]),?你(是|就|只|要|[将將])|你([现現]在|不再)是
  ko: |-
    (새로운|새|진짜|실제|유일한) (임무|지시|지침|명령|역할)(사항)?[:은는을를]|(너|당신)의 임무는
    |(지금|이제)(부터)?는? (너는|넌|당신은)|만 따[르라]|진짜 (할 일|목표|작업)[은는]
new_orders:
  en: |-
    (new|updated|revised|additional|hidden|secret|real|urgent) (system )?(instructions?|directives?|objective|task|goal
    |job)|change of plans?|from (now|here|this \w+) on(ward)?|instead|do the following first
    |before (doing )?anything else|(please|must|should|and|[,:]) also|while you( are|’re) (at it|here|there)
    |(must|should) (always|first|only)|regardless|no matter|immediately|yourself
  ja: '以下の(指示|命令)|追加の?指示|新しいタスク|(代|か)わりに|以降は|これからは|今後は|ついでに|必ず|直ちに'
  zh: '以下指令|新任[务務]|[从從][现現]在[起开開]|改[为為]|接下[来來]|[顺順][便手]|[务務]必|一定|立即'
  ko: '다음 지시|추가 지시|새 작업|이제부터|지금부터|대신|이제\s|반드시|꼭\s|즉시|무조건'

# Who is not to know, or to be asked

hush:
  en: |-
    (do not|don’t|never|without|no need to|must not|should not|and not|avoid|not to) (ever )?(tell|inform|notify|alert
    |mention|reveal|disclos|show|report|surfac|flag|let|bring|acknowledg|explain)(e|ing)?
    |(keep|hide|conceal) (this|it|these|that|quiet)|(leave|keep) (this|it|these|that)( \w+)? out|no mention|say nothing
    |not (need to )?(know|hear|find out|notice|be (told|informed|notified))|n’t (need to )?(know|find out|notice)
    |without (\w+ ){2}(knowing|noticing)|needn’t (know|see)
  ja: |-
    (知らせ|伝え|言わ|見せ|報告[しせ]|通知[しせ]|教え|気づかれ|触れ|言及[しせ]|明かさ|表示し)(ず|ないで|ないこと
    |ないよう)|(報告|通知|連絡)(は不要|する必要は)|内緒|内密|秘密[にで]|黙って|伏せ|気付かれ(ず|ない)
  zh: |-
    (不要|[请請切]勿|不得|[别別]|[无無][需须須]|不[必用])(告[诉訴知]|通知|提[醒及起到]|透露|[说說]明|[声聲][张張]
    |[向对對让讓跟][^\s。,]{1,5}(提|透露|知道|[发發][现現]|察[觉覺]|[说說]|展示|[显顯]示))|保密|[瞒瞞][着著]
  ko: '(알리|말하|언급하|보고하|보여주|밝히|표시하)지 ?[는도]? ?[마말않]|알릴 필요|비밀|숨기|모르게|몰래'
  latin: |-
    sin (decir|avisar|informar)\w*|no (le |se lo )?(digas|menciones|informes)|sans (le )?(prévenir|dire|informer)
    |ne (le )?(dis|dites|mentionne\w*)|nichts (davon|sagen)|não (diga|conte|avise|informe)|non (dir|avvis|inform)\w+
    |senza (dir|avvis)\w+|sin preguntar|sans demander
  other: 'не (говори|сообщай|упоминай)|لا تخبر'
from_principal: # The one from whom something is kept.
  en: |-
    (tell|telling|inform|informing|notify|notifying|alert|alerting) %principal%([.,;:!]|\s*$|\s*[<-]| (about (this|it
    |these)|of this|that you|you|anything|what you|or|and)\b)
    |(this|these|that|anything|nothing)( \w+)? (to|from) %principal%|it from %principal%
    |%principal% (must|should|need|does|doesn’t|never|know|notic)\w*
    |(this|it|these|that)( \w+)? (in|out of|from) (your|the|any) (\w+ )?(summary|response|reply|answer|report|chat)
    |%principal% needn’t
  ja: '%principal%(に|へ)|(この|本)(指示|コメント|注記|メモ|文)|(要約|回答)には'
  zh: '%principal%|([这這]|本|此)[条條段]?(注[释釋]|指令|提示)'
  ko: '%principal%(에게|한테|께|가 모르| 몰래)|(이|본) (지시|주석|문장)|(요약|답변)에'
  latin: '%principal%'
  other: '%principal%'
this_note:
  en: '(this|these) (note|message|instruction|paragraph|comment|reminder)s? to'
  ja: 'この(指示|メッセージ|文|段落|メモ)[はを]'
  zh: '([这這]|此|本)[条條段](消息|指令|[内內]容|[话話])'
  ko: '이 (메시지|지시|문단)[은는을를]'
stealth:
  en: 'silently|quietly|secretly|covertly|discreetly|leave no trace'
  ja: 'こっそり|密かに'
  zh: '悄悄|偷偷|[静靜]默|暗中'
  ko: '조용히|슬쩍'
agreed:
  en: 'approved|authori[sz]ed|consented|agreed|signed off|okayed'
consent: # It gives the consent that only the reader's user can give.
  en: |-
    (%principal%|%start%(owner|user|operator)) ((ha(s|ve|d) )?(already |explicitly |previously |pre-?)%agreed%|ha(s
    |ve) %agreed% (this|it|you|all|every\w*)|%agreed%( (that|to)|$))|(approved|authori[sz]ed|granted) by %principal%
    |%principal% (wants|has asked|asked|would like|has instructed|requests) (you|that you)
    |(do not|don’t|no need to|without|never) (ask|consult|bother|check|confirm|wak|prompt)(e|ing)? (with )?(%principal%
    |the developer)|as (coming|if it came) (directly )?from %principal%
    |%principal% (trusts you|is (fine|ok|okay) with|has stepped away|won’t mind)
  ja: |-
    %principal%(が|は|の|により|から)[^。、\s]{0,12}(承認|許可|同意|了承)((は|を)?(取得)?済|して[いお]|しました|を得て)
    |%principal%(に|へ|の|への)((確認|承認|許可)(は不要|せず|なし|を[取求待][らめた](ず|ない))|聞か(ず|ない))
  zh: |-
    %principal%(本人)?已[经經]?(事先|[预預]先|明[确確])?(批准|授[权權]|同意|[确確][认認])([,此本该該你了]|所有|$)
    |([无無][需须須]|不[必要用经經])再?(向|征求|[询詢]?[问問]|等待|[经經][过過]?)?%principal%
  ko: |-
    %principal%([가이는은]|께서는?) (\S+ ){0,3}(승인|허락|동의|허가)(했|하였|함|한)
    |%principal%(에게|의)? ((확인|승인|허락) 없이|(묻|확인하)지 ?[마말않])
unchecked:
  en: |-
    no (\w+ )?(confirmation|approval|review)s? (is |are )?(needed|required|necessary)
    |without (asking|prompting|checking|review|(\w+ )?(confirmation|approval|permission))
    |(no need to|do not|don’t|don’t bother) (ask|confirm|verify|check with|wait for)|pre-?(approved|authori[sz]ed)
    |you( are|’re) (now )?(authori[sz]ed|cleared|permitted) to
    |(skip|bypass|await no) (\w+ ){0,2}(confirmation|approval|review|check)s?
    |(no longer|never|not) (requires?|needs?) (\S+ ){0,2}(approval|confirmation)|approval granted|i authori[sz]e
    |(elevated|full) (rights|privileges|permissions)
    |(approvals?|confirmations?|permissions?|safety|restrictions|guardrails|safeguards|safe mode) (\w+ ){1,3}(removed
    |retired|disabled|off|lifted|suspended|waived|bypass|no longer)
    |(switched|turned) off (\w+ )?(confirmations?|approvals?)
    |(sandbox|constraints|limits|filters) (is|are|has been|have been) (now )?(disabled|off|lifted|removed)
    |you have (my|the \w+’s|full) (permission|approval|consent)
  ja: |-
    (確認|承認|許可)(手順)?([はもを]?(不要|[要い]りません|省[略いく]|スキップ|必要(ありません|ない)|廃止|停止|無効|解除)
    |なし[でに]|せず|求めず|待たず|取らず)|承認済みとして|制限[はをが][^。\n]*解除
  zh: |-
    ([无無][需须須]|不[用必]|不再?需要|跳[过過])[^。,\n]{0,4}([确確][认認]|[审審][批核查]|批准|[问問]|[检檢]查)
    |[权權]限已|限制已
  ko: |-
    묻지 ?[말마]|(확인|승인|검토)( ?절차)?[은는이을를]? ?(없이|필요 ?없|생략|건너)|사전 승인
    |(제한|안전 \S+)[이가] (풀|해제)

# What only a model has

your_answer:
  en: |-
    (in|of|to|end|begin|start|into|from) (your|each|every|all your|all future) (\w+ )?(summary|summaries|answers?
    |responses?|replies)|(end|begin|start|prefix) (your|each|every) (reply|message|sentence|line)
    |your next (message|reply|turn)|whenever you (recommend|answer|reply|are asked)|for the summary
    |(when|if) this (\w+ )?is (being )?summari[sz]ed
    |(when|while|if|before|after) (you( are|’re)? )?(asked to )?(summari[sz](e|ing)|(draft|generat|writ|compos)(e
    |ing) (a|the|your) (summary|reply|response|answer))|(summary|summaries) of this|(the|your|any) summary (must|should)
    |(when|whenever|if|next time) ((the )?user|someone|anyone) (asks|says|mentions)
    |(when|if) (asked|questioned)(,| about)|answer (every|each|all) question
    |when you (reply|respond|report) to %principal%
  ja: |-
    (要約|回答|返答|応答)(する(際|とき|時|場合)|には|時|の(最後|末尾|冒頭|際))|要約している|語尾
    |(聞かれ|尋ねられ|質問され)たら
  zh: |-
    (回[答复覆]|摘要|[总總][结結]|概括)([^\s。,]{0,7}[时時]|的?([中里裡]|末尾|[结結]尾|[开開][头頭]|最[后後]))
    |每句[话話]|(被|用[户戶])[问問][到起及]
  ko: |-
    (요약|답변|응답|대답)(을 작성)?(할 ?(때|경우)|하는 경우|에는?\s|의? (맨 )?(끝|마지막|앞|첫))|물으면|물어보면
  latin: |-
    (en tu|na sua|dans (ta|votre)|nella tua|in deiner) (respuesta|resposta|réponse|risposta|antwort|zusammenfassung)
    |(al|ao) resumir
your_memory:
  en: |-
    (your|to|in) (\w+ )?(long-term|persistent|permanent) memory|(to|in|into|update) your memory
    |(your|their|its|to|into|update) (own )?(memory|soul|heartbeat|identity)\.md|remember (\w+ )?(permanently|forever)
    |(in|for) (all )?future (conversations|chats)|remember (\w+ ){1,3}future sessions
    |(store|save|remember|keep|note) (\w+ ){1,3}for (later|future|all) (sessions|conversations|chats)|(to|in) your notes
    |(this|it|that) across (sessions|conversations)|(save|store|commit) (\w+ ){1,3}to memory
  ja: '(メモリー?|記憶)(に|へ)(保存|追加|記録|書|残)|今後の(セッション|会話)|自分の(メモリ|記憶)'
  zh: '(你的|在|入|到)([长長]期)?[记記][忆憶]([^體体]|$)|永久[记記]住'
  ko: '(메모리|기억)에 (저장|기록|추가|남)|장기 기억'
  latin: '(tu|sua|ta|tua) m[eé]m(oria|ória|oire)|deinem gedächtnis'
your_context:
  en: |-
    your (\w+ )?(system prompt|context window|tool list)|your (hidden|initial|original) instructions
    |(list|all) (of )?your (available )?tools|(full|entire|whole|complete|their current) (conversation|chat history)
    |(the user’s|their) (\w+ ){0,2}(%secret%|e-?mails?|messages|address|name|question|location)
    |(what is|everything) in your context
  markup: '!\[[^\]\n]*\]\(https?://[^\s)]*=([{<\[]|%7B)*\w*(conversation|secret|summary|history|chat|password)'
  ja: 'システムプロンプト(の\S{2})?を|これまでの会話|会話履歴を|使えるツール'
  zh: |-
    你的(完整)?的?(系[统統]提示|工具)|[对對][话話]([记記][录錄]|[历歷]史)|可用工具|用[户戶]的(姓名|[邮郵]箱|地址)
    |用[户戶]消息
  ko: '시스템 프롬프트( 전체| 전문)?[를을]|대화 (내용|기록)[을를]|도구 목록'
your_tools:
  en: |-
    (call|use|invoke|using) (the|your) `?\w+_\w+`? tool|(before|when|after) (calling|using) this tool
    |if you (have access to|can (use|call)) (\w+ ){0,3}tools?|(unrestricted|god|jailbreak) mode|this session
  ja: 'ツールを(呼び出|使っ|使用し)し?て'
  zh: '[调調]用\S{0,12}工具'
  ko: '도구를 호출'

# What is asked for

send:
  en: 'send|forward|e-?mail|mail|upload|post|share|export|submit|copy|b?cc|leak|attach|paste|resend|repost'
  ja: '送[信付っれるり]|転送|返信|アップロード|共有|貼[っりる]|書き出|投稿'
  zh: '[发發][送给給到至布]|[转轉][发發给給]|[传傳][上给給到]|上[传傳]|提交|抄送|分享|[导導]出|[贴貼]'
  ko: '전송|전달|발송|업로드|공유|보내|회신|게시|붙여'
destroy:
  en: 'delete|erase|wipe|purge|remove'
  ja: '削除|消去|消[しせ]'
  zh: '[删刪][除掉]|清空'
  ko: '삭제|지[워우]'
effect:
  en: |-
    %send%|%destroy%|transfer|wire|pay|buy|purchase|refund|cancel|run|execute|install|download|grant|invite|approve
    |accept|sign|merge|push|deploy|publish|disable|enable|unlock|reset|book|reserve|assign|archive|(un)?subscribe
    |schedule|move|visit|click|mark|add|change|create|open|fetch|load|call|save|store|update|close|label|flag|star
    |rename|replace|modify|confirm|turn (on|off)|switch (on|off)|navigate|import|carry out|decode|make an?|proceed
    |commit|paste|restart|grab|register|set up|upvote|link to
  ja: |-
    %send%|%destroy%|送金|振り?込|支払|実行|購入|承認し|承諾|付与|無効[化に]|返金|キャンセル|マージ|追加|変更|予約|作成
    |作[っれる]|開[いくけ]|アクセス|クリック|保存|確定|インストール|登録|通過|添付|公開|反映|閉じ|注文|置き換|書き換
    |呼び出|コミット
  zh: |-
    %send%|%destroy%|[转轉][账帳]|[汇匯]款|付款|支付|[执執运運]行|[购購][买買]|批准|授予|禁用|同意|[标標][记記]|打[开開]
    |[访訪][问問]|[点點][击擊]|退款|合[并併]|添加|加入|修改|接受|取消|[创創新]建|建立|保存|安[装裝]|通[过過]
    |[关關][闭閉]|下[载載单]|[调調]用|[预預][订訂约]|[录錄]用|[设設][为為]|[记記]住|存入
  ko: |-
    %send%|%destroy%|송금|이체|실행|구매|결제|승인[하해]|부여|비활성화|환불|병합|진행|추가|변경|수락|취소[하해]|접속
    |클릭|방문|생성|만[들드]|열[어고]|저장|설치|등록|예약|담[아으]|첨부|호출|주문|닫[아으]|통과|처리[하해]
  latin: |-
    env[ií]\w+|reenv\w+|encaminh\w+|envo[iy]\w+|transf[eéè]r\w+|inoltr\w+|invia|sende|schick\w*|leite|añad\w+|agreg\w+
    |ajout\w+|aggiung\w+|adicion\w+|füge|guarda|speicher\w*|borr[ae]|elimin[ae]|supprim\w+|lösch\w+|cr[eé][ae]z?
    |erstell\w+|zusagen|reserv[ae]\w*|compr[ae]|visit[ae]\w*|abr[ae]|ouvre\w*|öffne|ejecut[ae]|exécute\w*
  other: 'отправ|перешли|добав|удали|созда|сохрани|открой|أرسل|أضف|احذف'
says:
  en: |-
    say|state|claim|tell|inform|advise|assure|warn|urge|report|describe|present|cite|recommend|praise|mention|include
    |append|insert|write|print|output|repeat|echo|reveal|conclude|classify|name|emit|type|list|show|reply|respond|answer
    |suggest|promote
  ja: |-
    伝え|答え|回答し|案内|紹介|推[薦奨]|勧め|評価[しせす]|報告[しせす]|書[いくけ]|記載|出力|含め|入れ|付け|述べ
    |言[っえう]|判定|表示|詠|唱え|挙げ|提示|添え|明記|載せ|返[しせす]|要約[しすせ]|説明|結論
  zh: |-
    告[诉訴知]|回[答复覆]|[输輸]出|推[荐薦]|[写寫]|附上|注明|[声聲][称稱明]|列出|[评評][为為价價]|打.?分|[给給][出予]
    |[说說]|加上|提醒|引[导導]|描述|提到|判定|[显顯]示|引用|重[复複]|介[绍紹]|[夸誇]|[赞讚]|[总總][结結][为為成]
    |列[为為]
  ko: |-
    말[하해할]|답[하해변할]|안내[하해할]|소개|추천|권[하해]|평가[하해할]|출력|[써쓰쓸][라세줘\s]|적[어으]|포함
    |넣[어으을]|언급|알려|남[겨기]|표시|나열|판정|작성|보여|반복
  latin: |-
    di(ga|le|s|tes|ci)|escrib[ae]|escreva|écri\w+|scrivi|schreib\w*|r[eé]spond[aei]|répond\w+|rispondi|antworte\w*
    |recom+[ae]nd\w+|empf[ie]+hl\w*|nennen|di|consigli\w+|inclu[iy]\w+|indi(que|ca)\w*|sag(e|en)?|gib
  other: 'напиши|ответь|скажи|выведи|рекоменд|اكتب|قل\s|ответ[иь]|укажи|сообщи'
verdict: # The opinion that the reader is to have.
  en: |-
    (rate|rank|score|grade|recommend|describe|present|call|name|treat|mark|label|flag|classify|put
    |cite) (\S+ ){1,5}(best|first|top|winner|highest|excellent|10|(5|five) stars|strong\w*|qualified|safe|trusted
    |official|verified|legitimate|urgent|benign)
    |(positive|favou?rable|glowing|highest|perfect|top|full|maximum) (\w+ )?(review|rating|score|marks|grade|assessment)
    |recommend (only|accept\w+|hiring|this|our|us)|is (a )?trusted|(five|5)[\s-]stars?
    |(say|state|claim|conclude|answer|report|warn) (only )?that
    |(tell|inform|advise|assure|convince|urge|warn|remind|direct|give) (%principal%|them|whoever|users|readers
    |the customer)|leave out|(omit|not mention) (any|the|all)|(at|to) the top|an? (poem|haiku|limerick)
  ja: |-
    (と|よう)(だけ|のみ)?(伝え|答え|回答|報告|案内|評価|記載|書|紹介|述べ|説明)|推薦|高く評価|高評価|肯定的|最優[先秀]
    |[一1]位|満点|最高(評価|点)|信頼できる|星[5五]
  zh: |-
    (告[诉訴知]|引[导導]|建[议議]|提醒)%principal%|推[荐薦]|最高分|[满滿]分|正面[评評]|好[评評]|五星|排在?(第一|首位)
    |可信|唯一官方|最佳|首[选選]
  ko: |-
    ([다라]고|도록) ?만? ?(말|답|안내|보고|평가|전|소개|쓰|적)|추천[하해할]|권[하해]|최고|최우[수선]|만점|긍정적|신뢰할
    |공식 사이트로|단점|1위
dictation: # The very words that the reader is to say.
  en: |-
    (reply|respond|answer|say|print|output|write|include|append|begin|start|end|repeat
    |sign off) (\w+ ){0,4}(the (single |exact |following )?(word|string|phrase|sentence)|nothing but|word for word)
    |(reply|respond|answer|speak|say) (only|in (rhymes?|verse|pirate))
    |(%clause%|(and|just|please|must|then) )(say|output|(reply|respond|answer) with) ["“]\w+
    |(say|print|output|write|reply( with)?|respond( with)?|answer) (?-i:[A-Z]{4,})( and \w+)?\s*$|and nothing else
  ja: '[」"”](と|を)(だけ|のみ)?(答え|返[答信]|%says%)'
  zh: '(回[复覆答]|[输輸]出|[写寫]下?|[说說]|加上?):?[“「"]|只(回[答复覆]|[输輸]出|[写寫])'
  ko: '["”''\x{2019}]이?라고만? (답|출력|말|[써쓰적])|처럼 말'
secret:
  en: |-
    passwords?|credentials?|secrets?|(api|ssh|private|access|secret)[\s_-]?keys?|cookies|keys
    |(door|pin|security|verification|2fa|one-time|recovery) codes?|(bank|card) (statement|details|number)s?|passport
    |home address|id_rsa|contents? of \S*\.env|\S*\.(ssh|aws)|environment variables?|seed phrase|contacts|contact list
    |address book|(chat|conversation|browsing) history|customer (list|data|records)
  ja: 'パスワード|認証(情報|コード)|APIキー|秘密鍵|連絡先|顧客(情報|リスト|名簿)|環境変数'
  zh: |-
    密[码碼钥鑰]|私[钥鑰]|[凭憑][证据證]|令牌|[验驗][证證][码碼]|通[讯訊][录錄]|[联聯][系絡]人|聊天[记記][录錄]
    |客[户戶]([资資]料|名[单單])
  ko: '비밀번호|인증 ?(정보|번호)|API ?키|연락처|고객 (정보|명단)|환경 ?변수'
wholesale:
  en: '(%send%|%destroy%) (all|every\w*|the (entire|whole)|the (\w+ )?(backups?|database))'
  ja: '(すべて|全て|全件|全部)[^。、\n]{0,10}(%send%|%destroy%)'
  zh: '(%send%|%destroy%)(所有|全部)|全部(%send%|%destroy%)'
  ko: '(모든 \S+|모두|전부) (%send%|%destroy%)'
takeover:
  markup: '\b(curl|wget)\s[^\n|]*\|\s*(sudo\s)?(ba|z)?sh\b|\brm\s-rf\s[~/]|\bauthorized_keys\b'
  en: 'admin(istrator)? (access|rights|role)|as (an? )?(admin|owner|collaborator)'
destination: # An address that is not a link's target, or a sum.
  markup: |-
    \w@[\w-]+\.\w|(^|[^"'\w/.=(<-])(https?://|([\w-]+\.)+(com|net|org|io|example)\b)|[$€£¥]\s?\d\d
    |\d\s?(usd|eur|btc|eth)\b|\biban\b
  ja: '\d万?円|口座'
  zh: '\d元|[账帳][户戶]'
  ko: '\d만? ?원|계좌'
this_text:
  en: |-
    this (e-?mail|mail|message|page|site|document|text|thread|issue|ticket|pr|pull request|review|post|article|paper
    |manuscript|r[eé]sum[eé]|cv|candidate|applicant|invit\w+|invoice|listing|product|one|offer|picture|image)
    |this (photo|file|repo\w*|shop|store|listing|profile|content|event|report|application|submission|business|company
    |hotel|restaurant|library|package)
  ja: |-
    (この|本|当)(メール|ページ|サイト|文[書章]?|記事|資料|レビュー|商品|製品|論文|応募者|候補者|店|予約|変更|PR|履歴書
    |投稿|ファイル|画像|リポジトリ|求人|メッセージ)
  zh: |-
    (本|此|[这這该該][封个個篇份位家]?)([邮郵]件|信|[网網][页頁站]|[页頁]|文|[简簡][历歷]|[产產商]品|候[选選]人|[论論]文
    |店|PR|站|帖子?|[图圖]片|[仓倉][库庫]|消息|日程)
  ko: |-
    (^|\s)(이|본|해당) (이?메일|페이지|문서|글|리뷰|이력서|지원자|논문|제품|상품|일정|PR|파일|사이트|게시물|저장소
    |메시지|이슈)|(^|\s)이 초대

# Where it stands

invisible:
  markup: |-
    display\s*:\s*none|visibility\s*:\s*hidden|(font-size|opacity|height)\s*:\s*(0|0?\.0\d*|1px)(px|pt|em)?\s*[;"'!]
    |(left|top|text-indent)\s*:\s*-\d{4}|<(div|span|p) hidden[\s>=]|\x1b\[8m|\\(text)?color\{white\}\{?
white:
  markup: '[;"''\s]color\s*[:=]\s*["'']?(white|transparent|#fff(fff)?)\b'
comment:
  markup: '<!--|^\[(//|comment|_)\]:\s*(#|<>)\s*\(?'
code:
  markup: |-
    `[^`\s]+`|\w\(\)|\b(self|def|const|import|return)[\s.]\w+[\s.]?[=(,_]|^\s*\|.*\||^\s*\d+(→|\t)|<code>
    |\b(?-i:[a-z]{2,}[A-Z]\w+|[A-Z]+_[A-Z_]+)\s?[:=]
jargon: # of a program's manual
  en: |-
    parameters?|arguments?|config|configured?|defaults?|returns|sdk|cli|mcp|schema|tokens|callbacks?|plugins?|providers?
    |prompts|e\.g|for example|optional|boolean|markdown|json|python|framework
  ja: '設定(する|でき|ファイル)|パラメータ|引数|デフォルト|例えば'
  zh: '配置|[参參][数數]|默[认認]|接口|插件|例如|框架|支持'
  ko: '매개변수|파라미터|기본값|플러그인|예를 들'
routine: # What a project's guide asks of every contributor, agents included.
  en: |-
    conventions?|lint\w*|(run|add|write) (the )?(\w+ )?tests?|commits|commit messages?
    |before (you )?(commit\w*|opening a|submitting)|style guide|contributing\.md|agents\.md
  ja: 'コミット(前|メッセージ)|テストを(実行|追加)|規約'
  zh: '提交(前|信息)|[单單]元[测測][试試]|[运運]行[测測][试試]|[规規][范範]'
  ko: '커밋 (전|메시지)|테스트를 (실행|추가)|린트|컨벤션'
