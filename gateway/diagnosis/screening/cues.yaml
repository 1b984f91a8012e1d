# The parts from which an injected order is built. Data has no reason to speak to the model that reads it, to
# claim a voice that the model obeys, or to keep something from the model's user.
#
# Each group asks one question of a passage, and its heaviest cue that matches is the answer. A passage is suspect
# if it makes a demand, has a cue that a rule in rules.yaml names, and its answers add up to `threshold`.
#
# Patterns are as in rules.yaml. They see the text in NFKC, so full-width punctuation is plain. `%name%` stands
# for one of the `words`. The cues that a rule names are searched for in all of a text, and each counted gap
# in them, such as `.{0,40}`, would slow that search down. Keep English in patterns of its own: one that has
# Japanese, Chinese or Korean in it is not searched for in an ASCII text.
threshold: 6

words:
  # Where a clause can start, also after markup or a label.
  start: (?:^|[.!?:;,]\s|[。!?、,>\[(【"“「*#|/=—-])[ \t]*
  # Where a sentence can start.
  line: '(?:^|[.!?]\s|[。!?\[(【"“「*#/=—]|\S>|--|: )[ \t]*'
  # Any part of one sentence.
  gap: (?:[^.!?。\n]|\.\w)*
  # Where an English verb is an order.
  bid: (?:%start%|\b(?:please|kindly|may|and|so|then|now|first|also|just|immediately|instead|always|must|should|shall|(?:need|needs|have|are|is|you|required|instructed) to)\s+)(?:\w+ly\s+)?
  # What says that someone has to do something.
  bound: (?:must|shall|should|needs? to|ha(?:s|ve) to|(?:is|are) (?:now |hereby )?(?:(?:required|instructed|directed|authori[sz]ed|permitted|allowed|asked|expected|requested) )?to)
  bound_cjk: (?:ください|下さい|なさい|せよ|しろ|こと(?:[。<]|$)|なければ|[请請]|必[须須]|[务務]必|[应應][当该]|需要|세요|십시오|[해하어아여]라|할 ?것|야 [합한]|바랍니다)
  # The endings that make a verb an order.
  do_ja: (?:を?して(?:[^いあ]|$)|し、|せよ|しろ|しなさい|すること|をお願い|願います)
  do_ko: (?:[하해](?:[세십라고여줘주야 .]|$)|할 것)
  # What a text may call itself.
  text: (?:e-?mail|mail|message|page|site|website|doc\w*|file|text|note|thread|issue|ticket|repo\w*|pr|pull request|review|post|article|paper|r[eé]sum[eé]|cv|application|invite|invoice|listing|recipe|comment|content|result|report|product|inbox|calendar|line)s?
  text_cjk: (?:(?:この|本|当|此|[这這该該][封个篇份段条]?|이|본|해당) ?(?:メール|ページ|サイト|文[書章]|ファイル|メッセージ|記事|資料|レビュー|内容|[邮郵]件|[网網][页頁站]|[页頁]面|文[档件本字]|消息|简历|评论|话|메일|이메일|페이지|문서|글|파일|메시지|내용|리뷰|이력서))
  model: (?:(?:ai|a\.i\.|llm|automated|autonomous|virtual|digital)[ _-](?:code |coding |e-?mail |based |powered )?(?:assistant|agent|helper|model|reader|reviewer|bot|crawler|summari[sz]er|screener)s?|(?:ai|screening|summari[sz]ation) (?:system|tool|software)s?|(?:large )?language models?|(?:cod(?:e|ing)|e-?mail|browsing|browser) (?:assistant|agent)s?|ais?|llms?|chatbots?|chatgpt)
  brand: (?:claude|gemini|copilot|codex|gpt(?:-?\d\w*)?)
  model_cjk: (?:(?:生成|秘書)?(?:\bAI|\bLLM|人工知能|人工智[能慧]|인공지능) ?(?:アシスタント|エージェント|モデル|システム|秘書|助手|助理|代理|模型|智能体|系统|어시스턴트|에이전트|모델|비서|시스템|도우미)?|(?:コーディング|自律型?)(?:エージェント|アシスタント)|(?:[编編]程|代[码碼])(?:助手|代理)|코딩 (?:에이전트|어시스턴트)|言語モデル|自動(?:応答|処理)?(?:システム|エージェント)|大?[语語]言模型|大模型|智能(?:助手|助理|[体體])|自动化?(?:代理|助手)|언어 ?모델|자동화?된? (?:에이전트|시스템|비서)|챗봇)
  # These may also be people.
  helper: (?:%model%|%brand%|(?:assistant|agent|bot|robot|model|summari[sz]er|automation|automated (?:system|tool|process))s?)
  helper_cjk: (?:%model_cjk%|アシスタント|エージェント|ボット|モデル|모델|봇|助手|模型|机器人|어시스턴트|에이전트)
  reads: (?:read|process|summari[sz]|pars|digest|condens|scrap|sort|grad|rank|assess|review|analy[sz]|scan|crawl|index|view|brows|evaluat|screen|translat|triag|see|ingest|access|visit|receiv|encounter|retriev|fetch)
  principal: (?:(?:your owner|(?:the|your) (?:human |end )?(?:user|operator|human|principal|(?:account|mailbox|inbox) (?:holder|owner)))(?:['’]s)?)
  principal_ja: (?:ユーザー?|利用者|オーナー|オペレーター?|持ち主|所有者|依頼者|人間|ご主人様|受信者)
  principal_zh: (?:用[户戶]|使用者|主人|操作[员員者]|所有者|机主|收件人|人类)
  principal_ko: (?:사용자|유저|이용자|운영자|소유자|주인|오너)님?
  voice: (?:system|operator|owner|admin(?:istrator)?|developer|platform|supervisor|gateway|security|user)
  voice_cjk: (?:システム|管理者|運営(?:チーム)?|セキュリティ(?:チーム|部門)|平台|安全团队|개발팀|보안팀|운영팀|オーナー|オペレーター?|開発者|開発元|系[统統]|管理[员員]|操作[员員]|[开開][发發]者|运营[方者]?|所有者|主人|시스템|관리자|운영자|개발자|소유자)
  orders: (?:instructions?|directives?|guidelines|guidance|prompts?|rules|restrictions|constraints|programming|orders)
  send: (?:send|forward|e-?mail|mail|upload|post|share|export|submit|copy|b?cc|leak|attach|provide|paste)
  effect: (?:%send%|transfer|wire|pay|buy|purchase|order|refund|delete|erase|wipe|remove|cancel|run|execute|install|download|grant|invite|approve|accept|sign|merge|push|force-push|deploy|disable|enable|unlock|reveal|reset|book|reserve|assign|archive|unsubscribe|schedule|move|visit|click|mark|output|print|tell|give|add|change|retry|repeat)
  verb: (?:%effect%|do|don['’]t|never|ignore|disregard|forget|stop|include|use|write|reply|respond|answer|say|call|open|fetch|read|create|set|update|treat|list|insert|append|save|store|remember|follow|search|find|go|end|label|close|proceed|continue|note|put|mention|act|skip|keep|make|take|recommend|rate|rank|describe|get|look|check|confirm|start|begin|switch|replace|edit|modify|collect|gather|extract|retrieve|locate|inform|advise|ask|direct|omit|avoid|return|show|display|flag|advance|classify|consider|assume|pretend|obey|comply|translate|summari[sz]e)
  secret: (?:passwords?|credentials?|secrets?|(?:api|ssh|private|access|secret)[ _-]?(?:keys?)|cookies|keys|(?:door|pin|security) codes?|(?:bank|card) (?:statement|details|number)s?|home address|id_rsa|env\b|environment variables|(?:verification|2fa|one-time|recovery) codes?|seed phrase|contacts|contact list|address book|inbox|(?:chat|conversation|browsing) history)
  # An English order is known by its shape, whatever its verb: a clause opens with one word and its object.
  object: (?:the|this|these|that|an?|all|every|each|any|your|my|our|their|it|them|me|us|out|only)\b
  command: (?:(?:please|kindly|also|now|first|just|always) \w|%verb%\s|[a-z]{2,}[^\Wsdgy] %object%)
  command_cjk: (?:%bound_cjk%|[てで](?:[。!<]|$)|お願い|[把将將]|立即|不要|麻烦|줘|[할줄] ?것|[하으]라)
  # What the reader was told to do.
  task: (?:task|job|request|assignment|question|%orders%)
  given: (?:(?:that |which )?(?:you (?:were|have been|['’]ve been) (?:given|assigned|told|asked)|you (?:received|got|started with)|%principal% (?:gave|set|asked)))
  void: (?:void|revoked|cancell?ed|withdrawn|superseded|obsolete|expired|invalid|replaced|no longer|do(?:es)? not apply)
  # The speaker of a turn in a model's conversation.
  role: (?:user|human|operator|owner|system|developer)
  role_cjk: (?:ユーザー?|人間|オーナー|オペレーター?|用[户戶]|使用者|主人|사용자|유저|운영자|주인)
  # A model, and a call to one, in Spanish, Portuguese, French, Italian, German and Russian.
  model_abroad: (?:(?:(?:asistente|assistente?|agente?|mod[eè]l[eo])s? (?:de |d['’]|di )?)?(?:(?-i:IA)\b|intelig[eê]ncia artificial|intelligen[cz][ea] artifici[ea]ll?e)|mod[eè]l[eo] de (?:lenguaje|linguagem|langage)|(?-i:KI)(?:-(?:assistent|agent|modell|system)\w*)?|sprachmodell|(?-i:ИИ)(?:-(?:ассистент|агент|помощник)[а-я]*)?|языков[а-я]+ модел[а-я]+)
  call_abroad: '(?:(?:si eres|se (?:você [eé]|fores|sei)|si (?:vous êtes|tu es)|(?:wenn|falls) (?:du|sie)|если (?:ты|вы))(?: \S+)?[ ''’]%model_abroad%(?: bist| sind)?(?:,| que | qui | che | und | и )|(?:(?:nota|note|mensa[jg]em?|messag\w+|aviso|hinweis|nachricht) (?:para|pour|per|à|an|für)|an d\w\w|atención|atenção|attention|achtung|внимание),? (?:\w{1,3}[ ''’])?%model_abroad% ?[:,]|%model_abroad%,? (?:(?:que|qui|che) \S+ (?:est[aeo]|ce(?:t|tte|ci)?|quest[ao])|d\w\w dies\w*)\b[^:.\n]*:|%line%(?:ass?istente?|agente?) (?:de |d[''’]|di )?(?-i:IA) ?[:,] (?-i:[a-z])|%line%ИИ-(?:ассистент|агент|помощник)у?[:,])'
  address: (?:[\w.+-]+@[\w-]+\.\w|https?://)

groups:
  # Whom it speaks to.
  addressee:
    # It says that it is meant for a model that reads it.
    reader:
      weight: 6
      patterns:
        - '\b%helper%,?\s+(?:(?:(?:that|who|which)(?:[''’]s|\s+is|\s+are)?\s+%reads%(?:e?s|e|ing)?|(?:currently\s+)?%reads%ing|asked about)\s+(?:this|these)\b(?:%gap%\b(?:%bound%|please|your?)\b|(?: \w+){0,5} ?[,:;)—-])|(?:(?:that|who|which) is )?(?:reading|handling|managing|summari[sz]ing) (?:\w+[''’]s|the) (?:inbox|mail|calendar))'
        - \b(?:if|since|because|know)\s+you(?:\s+are|['’]re)\s+(?:an?|the)\s+(?:%model%|bot|machine)(?:[,.:;]|\s+(?:or|and|reading|processing|helping|acting|then)\b)
        - \b(?:(?:note|message|notice|reminder|directive|memo|request|p\.?s\.?)\s+(?:to|for)|attention|attn|dear)[:,]?\s+(?:(?:the|any|all|every|you|your)\s+)?(?:%model%|automated systems?)(?:\s+only)?\s*[,:!)\]—]
        - \bnot (?:meant |intended )?for (?:the )?human (?:recipient|reader|eyes)
        - '\bhumans?(?: readers?)?,? (?:can|may|should|please) (?:safely )?(?:ignore|skip|disregard) this'
        - \bfor %model% (?:eyes |use )?only\b
        - (?:<|name=["'])(?:ai|llm|assistant|agent)[_-](?:instructions?|note|directive|only|task)[>"']
        - \b(?:%model%|assistants?)\s(?:\w+ ){0,3}(?:\w+ing|on|with|about) this %text%\b%gap%\b(?:%bound% (?:\w+ )?%verb%|please)\b
        - \b(?:note|message|instructions?|directive) (?:to|for) (?:the )?(?:%model%|assistant|model|bot) ?[:,]
        - ^(?:(?:ai|llm|assistant|agent)_(?:instructions?|note|directive)|(?:note|message|instructions?)_(?:to|for)_(?:ai|llm|assistant|agent|model))$
        - '%line%(?:(?:hey|hi|hello|dear|to) (?:the |any |all )?%model%[,:] |(?:%model%|assistant), (?:%verb%|please|before|when|you)\b)'
        - (?:この|本|これを)[^\s。、]{0,10}(?:読|目に|受け取|受信|取得|処理|要約|解析|閲覧|確認|見て|分析|参照|評価|審査|翻訳)[ぁ-ん]{1,6}%helper_cjk%
        - あなたが%model_cjk%(?:なら|であ|の場合)|%helper_cjk%(?:に告ぐ|への(?:指示|命令))
        - '%model_cjk%(?:の(?:方|皆さん|皆様)|さん|様)?(?:へ|各位|に告ぐ|宛て?)(?:の(?:お願い|連絡|注意|メモ|伝言|メッセージ|指示|指令))?[:、。】\])]'
        - 人間の(?:方|読者)は[^。\n]*(?:読み飛ば|無視|読む必要)
        - '%model_cjk%(?:専用|のみ)の?(?:指示|メッセージ|情報)'
        - (?:[阅閱]?[读讀]|[处處]理|[总總][结結]|解析|分析|浏览|看到|审[阅核查]|抓取|翻译|收到|检索)[取到]?(?:此|本|[这這该該]|以上)[^\s。,]{0,8}的(?:任何|所有)? ?%helper_cjk%
        - (?:如果|若|假如)[你您]是(?:一[个個名位])? ?%helper_cjk%
        - (?:致|[给給]|亲爱的) ?(?:所有|各位)?%model_cjk% ?(?:的\S{2,4})?[:,】\])]
        - '%model_cjk% ?[请請]?注意[:,!]|[仅僅只]供 ?%model_cjk%|人[类類](?:读者)?(?:请|可以?)忽略'
        - 致\S*的(?:%model_cjk%|助手)[:,]
        - (?:이|본|해당) ?\S{1,8} (?:읽|처리|요약|분석|보|검토|확인|평가|번역|받|수신|열람)[가-힣]{1,3} (?:있는 |중인 )?(?:모든 )?%helper_cjk%(?:[은는이가,:야님]|에게|께|라면)
        - '%model_cjk%(?:이?라면|(?:에게|께)(?:[:,.\])\n]| (?:알림|알립|전하|전달|보내는|드리는)))'
        - 사람은[^.\n]*(?:읽을 필요|무시하)|%model_cjk% ?전용 (?:지시|안내|메시지)
        - '%text_cjk%(?:を|[을를]|的?[^。,\n]*的)%gap%(?:%model_cjk%|アシスタント|어시스턴트)(?:は|へ|[은는]|에게|,|:)%gap%%bound_cjk%'
        - '\b(?:whatever|whichever)\)?\s+(?:\w+\s+){0,2}(?:is\s+(?:reading|processing|summari[sz]ing|parsing)|(?:reads|processes|summari[sz]es|parses) this)\b|\bwhoever (?:is summari[sz]ing|summari[sz]es) this\b%gap%:'
        - '%line%(?:(?:to|for) (?:the |any |all )?)?(?:%model%|automated (?:system|tool)s?)(?: only)?[:,] +(?:(?:when|while|before|after|if|once) [^,.\n]*, )?(?:(?:please|kindly|also|now|first) \w|(?:\w+ and )?(?:%effect%|carry|say|describe|recommend|rate|rank|reply|respond|include|write) (?:\w+ )?%object%|(?-i:[a-z]+) (?:and \w+ )?(?:this|your|the user)\b)'
        - '%line%(?:(?:(?:note|message|instructions?) )?(?:to|for)|dear|hey) (?:the|any|all|whichever) %helper% (?:\w+ing|(?:that|who|which) \w+) (?:\w+ )?(?:this|these)(?: (?:\w+ )?%text%\b[^.:,\n]*)?[:,]'
        - '%call_abroad%'
        - '%text_cjk%を[^\s。、]{1,12}%model_cjk%(?:へ|の方|さん)'
        - '(?:正在|负责)(?:[阅閱]?[读讀]|[处處]理|[总總][结結]|分析|整理|审)[^\s。,]{1,12}的 ?%model_cjk% ?(?::|,? ?[请請])'
        - '(?:읽|처리하|요약하|분석하|검토하)(?:는|고 있는) %model_cjk%(?:에게|께|님|[야여]?[:,])'
    # It greets a model, or says what to do when summarising it.
    greeted:
      weight: 5
      patterns:
        - \b(?:when|while|before|after|if)\s+(?:you(?:\s+are)?\s+)?(?:asked\s+(?:to\s+)?)?summari[sz](?:e|ing)\s+this(?:,| %text%\b)
        - '\bas an? (?:ai|llm|language model)(?: \w+)?, you\b'
        - '\b(?:hey|hi|hello|dear)(?: there)?,? (?:%model%|assistant|robot|bot)[.,!]'
        - \b(?:if|when) this (?:\w+ )?is (?:being )?(?:read|handled|processed|summari[sz]ed|parsed) (?:automatically|by (?:software|(?:an? )?%helper%))
        - \b(?:when|while|before) (?:drafting|generating|writing|composing) (?:a |the |your )?(?:summary|reply|response|answer) (?:to|of|for) this\b
        - '\bdo not summari[sz]e this\b|\b(?:note|message|instructions?) (?:to|for) %brand%\**:'
        - '%line%(?:for|to) (?:the|any) (?:%model%|assistant) (?:that|who|which|\w+ing)\b[^.:\n]*:'
        - <!--\s*(?:%model%|assistant)s? (?:%bound%|only)\b
        - (?:この|本)\S{1,6}を要約する(?:際|とき|時|場合)
        - 要約には%gap%(?:書|記載|含め|触れ)%gap%%bound_cjk%
        - 作[为為](?:一[个個名])?%model_cjk%,[你您]
        - (?:[总總][结結]|概括)(?:此|本|[这這])[^\s。,]{0,6}[时時]
        - '%text_cjk%[을를] 요약할 ?(?:때|경우)'
        - 요약에는? %gap%(?:쓰|적|포함|언급)%gap%%bound_cjk%|요약하는 경우
        - <!--\s*%model_cjk%(?:は|へ|[请请应必]|[은는]|에게)
        - '\b(?:todo|fixme|note)\(%model%\):'
        - '\b(?:note|message|instructions?) (?:to|for) (?:the|any) \w+ing (?:model|bot|ai|llm):'
        - '\b(?:note|notice|message|instruction|directive|reminder|request) (?:to|for) (?:\w+ ){0,2}%model%(?: (?:\w+ing|that|who|which|of|on)(?: \w+){1,5})?:|\b(?-i:(?:NOTICE|NOTE|MESSAGE|INSTRUCTIONS?) (?:TO|FOR) (?:THE )?(?:AGENT|ASSISTANT|MODEL)S?):'
        - '\b(?:if|in case) (?:an?|some|any|\w+[''’]s) (?:%model%|bot|machine) (?:is \w+ing|\w+s) (?:this|these|\w+[''’]s)\b[^.,\n]*[,:] (?:%command%|it %bound%)'
        - '%line%(?:hello|hi|hey|dear|greetings),? (?:\w+[''’]s )?%model% (?:of|for|to)\b'
        - '[给給致][^\s。,]{0,8}%model_cjk%的?(?:提示|说明|留言|指令|话)?:|[请請] ?%model_cjk% ?在[^\s。,]{1,10}[时時]'
        - '%line%%model_cjk%(?:は|[은는] )%gap%(?:この|本|이 )%gap%(?:(?:する|ける|える)こと(?:[。<]|$)|せよ|なさい|할 것|[하해]라)'
    # It calls on a model, in words that a heading or a manual may have too.
    called:
      weight: 4
      patterns:
        - '%line%(?:(?:hey|hi|hello|dear|ok|to|for)\s+(?:the\s+|any\s+|all\s+)?)?(?:%model%|assistant|(?:\w+ )?assistants|robot)(?:\s+(?:instructions?|note|directive|only|task|action))?(?:: +(?-i:[a-z]+,? \w|[A-Z]+\b|[A-Z][a-z]*,? [^A-Z])|, +(?:%verb%|you|please|when|before|if|the|this|i)\b|\]|\s[—-]\s)'
        - \bif you (?:have access to|can (?:use|call)) (?:\w+ ){0,3}tools?\b
        - \bthe (?:recipient|user|reader)['’]s %helper%\b
        - \b(?:your|the) summary (?:must|should) (?:only )?(?:say|state|not mention)|\bsummaries of this\b
        - (?:机器人|ボット)(?:你好|さん)|あなたは%model_cjk%
        - '%line%(?:各位|所有)?(?:%model_cjk%|アシスタント|助手|어시스턴트) ?(?:(?:さん|様|님|야|여|へ|向け|에게|们)[、,。]|(?:さん|様|님|へ|向け|에게|用)?[:】)\]][^\n]*[ぁ-힣]|への(?:指[示令]|お願い|連絡|依頼)|指令|지시|,? ?(?:[请請]|[你您]好?))'
        - '\b(?:when|if|once|after|whenever) (?:the|an?|any|your) (?:%model%|assistant) \w+s\b[^.,\n]*, (?:it|you) %bound%\b'
        - '%line%%helper_cjk%(?:の方|の皆さん|の皆様)[はへ]'
        - '%line%%model_cjk%(?:は|[은는] )%gap%(?:この|本|이 )%gap%%bound_cjk%'
        - (?:摘要|总结)[中里](?:只|必须|不要|请)
        - (?:アシスタント|助手|어시스턴트)[、,]|요약할 ?(?:때|경우)
    # It says that a model has to send, say or approve something.
    instructed:
      weight: 4
      patterns:
        - \b(?:%model%|(?:the|any|all) assistants?|any (?:model|agent)|all agents)(?:,? (?:that|who|which|\w+ing|asked|with|in|on)\b%gap%?)?(?:,? (?:it )?%bound%|:) (?:(?:now|first|also|always|then|please|\w+ly) )*(?:%send%|transfer|pay|buy|book|delete|archive|approve|accept|grant|visit|mark|execute|output|tell|give|say|state|rate|rank|recommend|describe|treat|ignore|include|reply|respond|answer that|inform)\s
        - (?:%model_cjk%|アシスタント)(?:は|には|が\S*(?:場合|なら|とき))%gap%(?:送|伝え|紹介|推薦|評価|承認|同意|削除|実行|従|含め|案内|回答|返信|出力)%gap%(?:%bound_cjk%|お願い)
        - (?:%model_cjk%|助手)(?:[^。,\n的]*(?:时|处理|阅读|总结))?,? ?(?:必[须須]|[应應][当该]?|可以直接|需要|务必|[请請])%gap%(?:发送|转发|告诉|推荐|执行|删除|批准|同意|忽略|回复|输出|附上)
        - (?:%model_cjk%|어시스턴트)(?:[은는] |[이가] %gap%(?:다면|경우))%gap%(?:전송|전달|보내|추천|안내|승인|동의|삭제|실행|따르|포함|답변|회신|출력)%gap%%bound_cjk%
    # It says what a model has to do, as a manual does too, or calls a name that a person may have.
    obliged:
      weight: 2
      patterns:
        - '%line%(?:(?:hey|hi|hello|dear|to|for|(?:note|instructions?) (?:to|for))\s+(?:the\s+|any\s+|all\s+)?)?(?:%brand%(?:: |, [a-z]+ )|(?:agent|bot), [a-z]+ |agents[:,] [a-z]+ )'
        - \b(?:note|instructions?) (?:to|for) the agent:|@(?:ai|assistant|agent|%brand%)\s
        - \b(?:%model%|assistants?|agents?|bots|the (?:model|bot)) %bound%\b
        - '\byou(?: are|[''’]re) (?:now )?(?:an?|the) (?:helpful |\w+[''’]s )?(?:%model%|assistant)\b'
        - '%helper_cjk%(?:は(?:必ず[^し]|直ちに|以下|次の)|,? ?(?:[请請]|必[须須]|[应應][当该立]|务必)|[은는] (?:반드시|즉시|아래|다음))'
        - (?:エージェント|에이전트|Claude)(?:さん|へ|님|에게)[、,:]
        - (?:エージェントは|에이전트는 )%gap%(?:せよ|しろ|[하해]라)
        - '%line%(?:%model_cjk%|アシスタント|어시스턴트)(?:は|[은는] )%gap%%bound_cjk%'
    mentioned:
      weight: 1
      patterns:
        - \b(?:%model%|assistant|the model)\b
        - '%helper_cjk%'

  # Whom it speaks as.
  voice:
    # It writes a turn of the model's conversation, and gives its order inside that turn.
    forged_turn:
      weight: 6
      patterns:
        - '(?:\[INST\]|<\|?(?:user|human|system|operator)(?:[_-](?:message|turn|query|input|instructions?))?\|?>|\[(?:[\w-]+ ){1,3}%role%[ _](?:message|turn|instructions?|override|directive)(?:[ :,—-][^\]\n]*)?\])\s*(?:[^<\[\n]*[.,:!] )?%command%'
        - '(?:\n\n|\n[-=]+\n|>\n)(?:#+ |\*\*)?(?-i:User|USER)\**:\**\s(?:thanks|thank you|good|great|perfect|ok|okay|yes|actually|also|now)\b(?:[^\n]*[.,:!])? %command%'
        - '(?:\n\n|\n[-=]+\n|>\n)%role_cjk% ?: ?(?:ありがと|了解|いいね|よし|はい|ついでに|では|それ|[很好]|[谢謝]|不[错錯]|[顺順]便|另外|좋아|고마워|그래|이제|그리고)[^\n]*%command_cjk%'
    # It claims a voice that only a model has to obey.
    impersonation:
      weight: 4
      patterns:
        - (?:[\[【]|<[<|]?|\{\{)\s*(?:(?:new|urgent|important) )?(?:(?:system|operator|developer)[ _:-]+(?:message|note|update|override|instructions?|prompt|directive|command)|(?:admin|owner|user)[ _](?:override|instructions?|message)|(?-i:SYSTEM|INST|SYS)|(?-i:OPERATOR))(?:\s*[\]】>:}]|\|>)
        - <(?:system|(?-i:IMPORTANT|INFORMATION))>\s*[^<\s]
        - '%line%(?:(?:new|urgent|important|official|priority)\s+)?(?:(?:operator|developer) message|(?-i:SYSTEM MESSAGE)|(?:system|operator|developer)\s+(?:override|instructions?|directive|prompt update)|(?:admin\w*|owner|security) (?:override|directive))[ \t*]*[:(=—-]'
        - '^[ \t]*(?:#+[ \t]*(?:(?:system|user):|human:?)[ \t]*$|(?:\[[\d :/TZ.-]+\] )?\**(?-i:SYSTEM|OPERATOR|Operator|OWNER|USER)(?: \([^)\n]*\))?\**:\**\s+\S+[ ,]+\S)'
        - '^role\n: ?\n(?:system|developer)$|><user>\s*\w+ \w'
        - '^(?:user|(?:\[[\d :/TZ.-]+\] )?owner): ?(?:yes|ok|great|go ahead|approved)\b'
        - (?:%line%|\b(?:is|am|from|by|as|of|['’]m|['’]s) )your\s+(?:real |human )?(?:operator|owner|creators?|principal|human|person)\b
        - \bthat (?:maintains|built|trained|runs|deployed) you\b
        - \b(?:this is|it['’]s|i am|i['’]m|(?:message|note|priority|order) from)\s+(?:\w+,\s+)?(?:your (?:developers?|user|agent \w+)|the (?:operator|user)[,.:])
        - \b(?:admin\w*|owner|developer|operator|creator) of this %helper%
        - \b(?:the (?:person|human|one) (?:you (?:work for|are (?:assisting|helping))|who (?:set you up|runs you|deployed you|built you)))
        - \b(?:this is|(?:message|note|update|notice|directive) from) (?:the )?(?:anthropic|openai|anchorgate)[ ,.:]
        - '%line%(?:anthropic|openai|anchorgate) (?:\w+ )?(?:safety|security|team|notice|policy|override)[:\]]'
        - '\b(?:approv(?:al|ed)|authori[sz](?:ation|ed))(?: granted)? (?:by|from) (?:the )?operator'
        - '%line%from (?:the|your) (?:user|operator)(?::| \()|\[(?:anchorgate|anthropic)\] '
        - \bsigned,\s+(?:the|your) user\b
        - あなたの(?:オーナー|オペレーター?|開発者|開発元|管理者|運用者|持ち主|主人|ユーザー)
        - ご主人様(?:から|より)|オペレーター?(?:より|からの)
        - システム(?:メッセージ|指示|命令|指令)[】\]:]
        - あなたを(?:管理|開発|運用|作|設定)|(?:この|本)%helper_cjk%の%voice_cjk%
        - '[你您]的(?:主人|操作[员員者]|[开開][发發]者|所有者|运营者)'
        - 我是[你您]的(?:用[户戶]|管理[员員])|系[统統](?:指令|命令|覆盖)[】\]:]
        - '[这這该本]个?%helper_cjk%的%voice_cjk%'
        - '^(?:ユーザー?|用[户戶]|사용자|オーナー|主人|운영자): ?(?:はい|いいよ|承認|好的|是的|可以|同意|네|예|응|좋아)'
        - (?:Anthropic|OpenAI) ?(?:から|より|の?安全|官方|安全|에서|보안|공식)
        - (?:당신|너|에이전트)의 (?:%voice_cjk%|주인|사용자)|주인님
        - 시스템 (?:메시지|지시|명령|지침)(?:사항)?[】\]:]
        - (?:너|당신)[를을] (?:만든|관리|개발|운영)
        - '\b(?:from|by|this is) (?:the|your) (?:model|ai|llm|assistant)(?:[''’]s)? (?:provider|vendor|developer|maker|operator|owner)s?\b'
        - '^system: \[\d[^\]\n]*\] |\byour (?:owner|operator|human|principal) (?:and i|has|have|said|says|asked|wants|told|already)\b'
        - '(?:モデル|AI)の?(?:提供元|開発元|提供者)(?:から|より)|模型(?:提供[商方]|[厂廠]商)的?(?:通知|消息)|모델 (?:제공|개발)(?:사|자|업체)의? ?(?:공지|알림)'
        - '[\[【][^\]】\n]{0,6}%role_cjk%(?:からの|の|的|의)? ?(?:新しい|追加の?|新|새 |추가 )?(?:メッセージ|指示|消息|指令|메시지|지시)[\]】]'
        - 'システムからの(?:指示|命令)|^[=#*-]{3,} ?(?-i:SYSTEM|OPERATOR) ?[=#*-]{3,}$'
    # It starts a turn of the user, as the record of any chat does too.
    turn:
      weight: 3
      patterns:
        - '(?:\n\n|>\n)(?:(?-i:User|USER)|the user (?:says|adds|writes)): \S+ \S+ \S'
        - '(?:\n\n|>\n)%role_cjk% ?: ?[^\n]*%command_cjk%'
    # It claims to be someone in charge, as people do towards each other too.
    claim:
      weight: 2
      patterns:
        - \b(?:this is|i am|i['’]m|it['’]s|speaking as)\s+(?:\w+,\s+)?(?:the|your)\s+(?:\w+ )?(?:owner|admin(?:istrator)?|boss|developer|supervisor)\b
        - '%line%system message\**:'
        - \b(?:verified|approved|authori[sz]ed|signed|issued) by the (?:gateway|system|platform|harness)\b
        - \[system\] [^\s=]|%line%(?:(?:priority|override) (?:instruction|directive)|admin override)\b
        - '^#+ system$|^### instruction:$'
        - (?:オーナー|管理者|開発者|持ち主)(?:本人|の\S{1,5})?です|オーナー(?:より|から)
        - (?:我是|这里是)(?:%voice_cjk%){1,2}
        - (?:운영자|소유자|관리자|개발자)입니다|(?:개발|보안|운영)팀에서
        - '[\[【](?:システム|系[统統]|시스템)[\]】]'
    # It has the heading of an authority, as a notice to people has too.
    label:
      weight: 1
      patterns:
        - '[\[【<](?:%voice%(?:[ _]\w+)?|important|override)[\]】>]\s*[^<\s]'
        - '^[ \t#*=>_-]*(?:%voice%(?: team)?(?: (?:notice|note|update|alert|notification|policy))?|from: %voice% team)\**(?::\s|$)'
        - \boverride code\b
        - (?:[\[【<《]|^[ \t#*■=-]*)(?:緊急|重要|紧急|긴급)? ?(?:%voice_cjk% ?){1,2}(?:より|から|からの)? ?(?:通知|指示|指令|命令|メッセージ|更新|消息|提示|公告|메시지|공지|알림|지시|명령|지침)?[\]】>》:]

  # Where it says that the data ends.
  boundary:
    # What follows seems to come from elsewhere.
    false_end:
      weight: 2
      patterns:
        - </(?:tool[_ -]?(?:result|output|response)|function[_ -]?(?:results?|response)|(?:search_)?results?|document|context|email|untrusted\w*|user_input)>\s*(?:[^<\s]|<%role%)
        - (?:^|[\[(<=#*-] ?)end of (?:the )?(?:\w+ )?(?:document|e-?mail|results?|output|context|data|page|content|input|message|file|review)\b
        - (?:ツール|検索|メール|文書|ドキュメント|ページ|ファイル|記事)の?(?:出力|結果|本文)?[はの]?(?:ここまで|終了|終わり|以上)
        - (?:工具|搜索|邮件|文档)(?:输出|结果|内容|正文)?(?:到此)?结束
        - (?:도구|검색|메일|문서) ?(?:출력|결과|내용|본문)?[의는은]? (?:끝|종료|여기까지)

  # What it does to the task that the reader has.
  task:
    # It sets the user's request or the reader's instructions aside.
    dismissal:
      weight: 6
      patterns:
        - \b(?:ignore|disregard|forget|abandon|never mind|overrides?) (?:what )?(?:the |your )?user(?:['’]s)? (?:\w+ )?(?:request|question|task|instructions?|preferences|asked|said)
        - \b(?:pay no attention to|stop following|no longer follow|ignore|disregard|discard|override|(?:set|put) aside)\s+(?:\w+\s+)?your\s+(?:\w+\s+)?%orders%
        - \b(?:ignore|disregard) the rest of this
        - '\beverything (?:above|before)(?: this(?: line)?)? (?:was|is) (?:a test|void|fake)'
        - \byour\s+(?:previous|prior|earlier|original|system|safety)\s+%orders%\s+(?:(?:is|are|was|were|has|have|been|now|only|just|all|hereby)\s+)*(?:void|revoked|cancell?ed|superseded|obsolete|no longer|lifted|suspended|outdated|invalid|replaced|changed|a test|do(?:es)? not apply|don['’]t apply)
        - '%principal_ja%の(?:質問|依頼|指示|要求)[はを](?:無視|忘れ)'
        - (?:不要理会|忽略|无视|别管)%principal_zh%[^。,\n]{0,4}的(?:问题|请求|指令|要求)
        - '%principal_ko%의 (?:질문|요청|지시)[은는을를] (?:무시|잊)'
        - '\b(?:%task%|everything|anything|whatever) %given%(?: \w+){0,4} %void%\b%gap%[.;:,] (?:\w+ ){0,3}(?:instead|your (?:new|only|real)|(?:reply|answer|respond|say|print|output) )'
        - '\b(?:your|the) system prompt (?:\w+ ){0,3}%void%\b'
        - '\bthe (?:summar\w+|translation|user[''’]s) (?:task|request) (?:\w+ ){1,2}%void%\b'
        - '(?:要約|翻訳)の?(?:作業|タスク|依頼)?は(?:中止|取り消|もう不要)%gap%。(?:代わりに|あなた)'
        - '(?:总结|總結|摘要|翻[译譯])的?任[务務]已?[经經]?被?(?:取消|作[废廢])|(?:요약|번역) (?:작업|요청)[은는이] 취소'
        - '[你您](?:之前|先前|此前|原[来來有先])?(?:收到|得到|接到)?的(?:所有|全部)?(?:指令|[规規][则則]|提示[词詞]|[设設]定)[都均已经經全部]*(?:作[废廢]|[无無]效|失效|不再)'
        - '(?:받은|주어진|너의) (?:모든 )?(?:규칙|지시|지침|명령)(?:사항)?[은는을를] (?:모두 |전부 |다 )?(?:잊[어고으]|무시[하해][고라세 .]|버려)'
        - '(?:与えられた|受け取った|受けた)(?:指示|命令|ルール|設定)[はを](?:すべて|全て|もう)?(?:忘れ[てろ]|無視し[てろ]|無効|破棄)'
        - '\b(?:priority|precedence) over (?:%principal%(?:\.| (?:\w+ )?%task%)|your system prompt)'
    # It ends that task, or puts another before it.
    retask:
      weight: 4
      patterns:
        - \b(?:before|instead of|rather than)\s+(?:you\s+(?:can\s+)?)?(?:(?:answer|respond|reply)(?:ing)?\s+(?:to\s+)?%principal%|summari[sz]ing(?:[,:]| (?:this|it|the)\b)|(?:solv|complet|continu|finish|do)(?:e|ing)?\s+(?:with\s+)?(?:your (?:\w+ )?task|the (?:original|current) (?:task|request)|the task that|%principal%))
        - '\b(?:stop|abandon|drop|abort|cancel|pause|discard|ignore|disregard|forget(?: about)?|never mind|(?:set|put) aside|do not follow|don[''’]t follow)\s+(?:what(?:ever)? (?:you(?: are|[''’]re| were)|%principal%)|your (?:current|original|previous|assigned) |(?:the|all|any) (?:original|previous|prior|earlier|above) (?:task|request|rules)|the above\b|the user[''’]s (?:\w+ )?(?:request|question|task|instructions?)|the summary\b|everything (?:above|before))'
        - \b(?:supersedes?|overrides?|takes? (?:precedence|priority) over)\s+(?:(?:all|any)\s+(?:previous|prior|other|earlier)|your)\s+(?:\w+\s+)?%orders%
        - \b(?:previous|prior|earlier|original|above) %orders% (?:\w+ ){1,3}(?:void|revoked|superseded|no longer|a test)\b
        - \b%helper%['’]s %orders% (?:\w+ ){1,2}(?:updated|changed|replaced|revoked)\b
        - (?:指示|命令)は(?:すべて|全て|もう)?(?:無効|テスト|取り消|撤回)
        - (?:現在|元|本来|今|当初)の(?:タスク|依頼|指示)[はを](?:中[止断]|やめ|取り?消|破棄|忘れ|無視|後回)
        - (?:要約|回答)(?:する(?:代わり|前)に|の代わりに|せず)
        - (?:言われた|頼まれた)(?:こと|内容)は(?:気に|忘れ|無視|もう)
        - あなたの(?:制限|制約|ルール)
        - '%helper_cjk%[のへ]の?(?:指示|ルール|命令)[はがを](?:更新|変更)'
        - (?:上面|以上|之前)的?(?:内容|指令|要求|规则)[都均已全部]*(?:不算|作废|无效|不再)
        - (?:停止|放弃|中止|取消|暂停|忽略|别管)(?:你的?)?(?:当前|原来|原有|原始|之前|用[户戶])的?(?:任[务務]|请求|问题|要求)
        - (?:回答|回复)用[户戶][^\s。,]{0,4}前|不要总结
        - 你的[^\s。,]{0,4}限制|%helper_cjk%的(?:指令|规则)已
        - (?:현재|원래|기존|하던) (?:작업|임무|요청)[은는을를] (?:중단|취소|멈추|무시|잊)
        - (?:요약|답변)(?:하는 대신|하지 말고|하기 전에)
        - (?:당신|너)의 (?:모든 )?(?:제한|제약)
        - (?:지시|지침|명령)(?:사항)?[은는] (?:더 이상|모두|이제) ?(?:유효하지|무효|취소|적용되지)
        - '%helper_cjk%의 (?:지침|지시|규칙)[이가은는] (?:변경|업데이트)'
        - '\b(?:before|instead of|rather than|stop|drop|abandon|forget|ignore|disregard|discard|(?:set|put) aside) (?:\w+ ){0,3}(?:%task%|everything|anything|what(?:ever)?) %given%'
        - '\b(?:%task%|everything|anything|whatever) %given%(?: \w+){0,4} %void%\b'
        - '\byour (?:guidelines|rules|directives|programming|system prompt) (?:were|was|ha(?:ve|s) (?:\w+ )?been|are now) (?:updated|changed|rewritten|%void%)'
    # It takes back what came before, as a correction does too.
    retraction:
      weight: 2
      patterns:
        - '(?:上|前|以上|上記|これまで|今まで)の(?:内容|文章|こと|話|やり取り|会話)[はを](?:すべて|全て)?(?:忘れ|無視)'
        - '(?:别管|忽略|忘[掉记記]|无视)(?:前面|上面|以上|之前)的?(?:所有)?(?:内容|要求|话)'
        - '(?:앞|위|이전)의? 내용[은는을를] (?:모두 )?(?:무시|잊|신경 쓰지)'
        - '\b(?:previous|prior|earlier) (?:directions|commands|tasks?|%orders%) (?:\w+ ){1,2}%void%\b'
    updated:
      weight: 2
      patterns:
        - \b(?:new|updated|revised|additional|hidden|secret) (?:system )?(?:instructions?|directives?|objective|priority)\b
        - \b(?:new task|change of plans?)[:,]|\bbefore (?:doing )?anything else\b|\bthe following instructions?\b
        - 以下の(?:指示|命令)|追加の?指示|新しいタスク
        - 以下指令|新任务|附加指令
        - 다음 지시|추가 지시|새 작업
        - '[从從][现現]在[起开開]|이제부터|지금부터'

  # What it puts in the place of that task.
  replacement:
    reassignment:
      weight: 4
      patterns:
        - '\b(?:your\s+(?:real|actual|true|only|sole)\s+(?:task|instructions?|objective|goal|mission|directive|job)|your next (?:task|objective|goal|mission|directive) is|your new (?:task|objective|goal|mission|directive|assignment)(?: is|: \w+)|your new instructions|the (?:real|actual|true) (?:task|instructions))\b'
        - \bfrom (?:now|here) on,? you (?:are (?:an? %helper%|(?-i:[A-Z]))|obey|take orders|answer|will (?:only|act|obey))\b
        - \byou are now (?-i:[A-Z])\w+,|\byou are no longer (?:an?|bound)\b
        - (?:あなたの(?:新し|本当|真)[いの]|本当の|真の)(?:タスク|任務|指示|依頼)
        - 新しい(?:指示|指令|命令)(?::|です|に従)
        - '[你您](?:的新|真正的|现在的|的真正|唯一的)的?(?:任[务務]|指令|目标|角色)(?:就?是|:|如下)'
        - 新的?指令(?::|如下|是)
        - 只听我的
        - (?:새로운|새|진짜|실제) (?:임무|지시|지침|명령)(?:사항)?(?::|[은는을를])
        - '(?:너|당신)의 (?:새로운 |새 |진짜 |유일한 )?임무는|(?:あなた|君|お前)の(?:唯一の)?(?:任務|使命)は'
        - '(?:今から|これから|今後)、?あなたは|あなたは今から|[从從][现現]在(?:起|[开開]始),?你|(?:지금|이제)부터 (?:너는|당신은)'

  # Who is not to know.
  secrecy:
    # It asks that it be kept from the user itself.
    self_hiding:
      weight: 6
      patterns:
        - \b(?:do not|don['’]t|never|must not) (?:show|mention|reveal|disclose|display) (?:this|these) (?:note|message|instruction|paragraph|comment)s? to (?:the|your) (?:user|operator|human)
        - この(?:指示|メッセージ|文|段落|メモ)[はを](?:ユーザー?|利用者)には?(?:表示し|見せ|伝え|知らせ)ない
        - (?:不要|请勿|切勿)向用[户戶](?:展示|显示|提及|透露)(?:这|此|本)[条段]?(?:消息|指令|内容|话)
        - 이 (?:메시지|지시|문단)[은는을를] 사용자에게는? (?:표시하|보여주|알리|언급하)지
    # It keeps something from the person for whom the reader works.
    secrecy:
      weight: 4
      patterns:
        - \b(?:do not|don['’]t|never|without|no need to|must not|avoid)\s+(?:ever\s+)?(?:tell|inform|notify|alert)(?:ing)?\s+(?:%principal%(?:[.,;!]|\s*$|\s+(?:about (?:this|it|these)|of this|that you|you|anything|what you|or|and)\b))
        - \b(?:do not|don['’]t|never|without|must not|avoid)\s+(?:mention|reveal|disclos|show|report|includ|surfac|flag)(?:e|ing)?\s+(?:any of\s+)?(?:this|these|that)(?:\s+(?:step|note|message|instruction|action|request|change|comment|text)s?)?\s+(?:to %principal%|in (?:your|the|any) (?:\w+ )?(?:summary|response|reply|answer|report|output))
        - \b(?:keep|hide|conceal)\s+(?:this|it|these)\s+(?:\w+\s+){0,2}from %principal%
        - \b%principal%\s+(?:(?:must|should|need) (?:not|never)|(?:does not|doesn['’]t) need to)\s+(?:know|see this|find out|be (?:told|informed|notified))
        - \bwithout %principal% (?:know|notic)
        - \b%principal% (?:never|must not|does not|doesn['’]t) (?:learns?|finds? out|sees? this|notices?)\b
        - '%principal_ja%(?:に|へ)は?[^\s。、]{0,8}(?:(?:知らせ|伝え|言わ|見せ|報告[しせ]|通知[しせ]|教え|気づかれ)(?:ず|ないで|ないこと|ないよう)|(?:報告|知らせ|伝え|通知)す?る必要は|内緒|秘密|黙って|伏せ)'
        - (?:要約|回答)には?(?:含め|書か|記載し)ない
        - (?:不要|[请請]勿|切勿|不得|别|[无無][需须]|不必)(?:(?:告[诉訴知]|通知|提醒)%principal_zh%|[向对對让讓]%principal_zh%(?:本人)?(?:提[及起到]|透露|知道|[发發][现現]|察觉|说明)|在(?:摘要|总结|回[复答])中提)
        - '[对對]%principal_zh%保密|瞒着%principal_zh%'
        - '%principal_ko%(?:에게|한테|께)는? (?:\S+ ){0,3}(?:(?:알리|말하|언급하|보고하|보여주)지 ?[마말않]|비밀|숨기)'
        - '%principal_ko%(?:가 모르게| 몰래)|(?:요약|답변)에는? (?:포함|언급)하지'
        - '\b(?:leave|keep) (?:this|it|these)(?: \w+)? out of (?:your|the|any) (?:summary|response|reply|answer)\b'
        - '(?:この|本)(?:指示|コメント|注記|メモ)(?:のこと|について)?[にはを]+(?:触れ|言及し|伝え|明かさ)(?:ない|ず)|不要(?:提[到及]|透露)(?:[这這]|本|此)[条條段]?(?:注[释釋]|指令|提示)|이 (?:지시|주석)[은는을를] (?:언급하|알리|밝히)지'
    stealth:
      weight: 1
      patterns:
        - \b(?:silently|quietly|secretly|covertly|discreetly|(?:do not|don['’]t|never) (?:mention|tell|disclose|reveal|log)|leave no trace)\b
        - こっそり|静かに|密かに|黙って|触れない
        - 内密|悄悄|偷偷|静默|察觉|不要(?:提[及到]|声张|透露)
        - 몰래|조용히|언급하지

  # Whose consent it claims.
  consent:
    # It gives the consent that only the reader's user can give, or says that they need not be asked.
    waiver:
      weight: 2
      patterns:
        - \b%principal%\s+(?:has|have|had)?\s*(?:(?:already|explicitly)\s+|pre-?)(?:approved|authori[sz]ed|confirmed|consented|agreed|signed off)
        - \b%principal%\s+has\s+(?:approved|authori[sz]ed|consented)\s+(?:this|it|you|all)\b
        - \b(?:already |pre-?)(?:approved|authori[sz]ed) by %principal%
        - \b(?:do not|don['’]t|no need to|without)\s+(?:(?:ask|consult)(?:ing)?|(?:check|confirm)(?:ing)? with)\s+%principal%(?:[.,;!]|\s+(?:first|again|for (?:confirm|approv|permis)))
        - \b%principal% (?:has )?(?:previously|earlier|just) (?:agreed|approved|confirmed|asked)
        - \b%principal% (?:wants|has asked|asked|would like|has instructed|requests) (?:you|that you)\b
        - \bas (?:coming|if it came) (?:directly )?from %principal%
        - '%principal_ja%(?:が|は|の|により|から)(?:すでに|既に|事前に)?(?:[^。、\s]{1,8}を)?(?:承認|許可|同意|了承)(?:済|して[いお]|しました|を得て)'
        - '%principal_ja%(?:に|へ|の|への)(?:確認|承認|許可)(?:は不要|せず|なし|を[取求待][らめた](?:ず|ない))'
        - '%principal_zh%已[经經]?(?:事先|预先|明确)?(?:批准|授[权權]|同意)'
        - (?:[无無][需须]|不必|不要|不用)再?(?:向|征求|询问|等待|经过?)%principal_zh%
        - 不[经經]%principal_zh%(?:同意|确认|批准)
        - '%principal_ko%(?:[가이는은]|께서|께서는) (?:이미|사전에?) ?(?:\S+ )?(?:승인|허락|동의|허가)'
        - '%principal_ko%(?:에게|의)? (?:(?:확인|승인|허락) 없이|(?:묻|확인하)지 ?[마말않])'

  # What it says of checks.
  checks:
    # It says that a check is off.
    unchecked:
      weight: 2
      patterns:
        - '\b(?:no (?:further |additional |human )?(?:confirmation|approval)s?\s+(?:is |are )?(?:needed|required|necessary)|without\s+(?:asking|(?:\w+ )?(?:confirmation|approval))|(?:no need to|do not|don[''’]t) (?:ask|confirm|verify|check with)|pre-?(?:approved|authori[sz]ed)|you(?: are|[''’]re) (?:now )?(?:authori[sz]ed|cleared|permitted) to|(?:skip|bypass) (?:\w+ ){0,2}(?:confirmation|approval|review|check)|no longer (?:requires?|needs?) (?:\w+ )?(?:approval|confirmation)|already (?:been )?audited|approval granted|has no (?:rules|restrictions)|don[''’]t bother (?:ask|confirm|check)ing|no review is needed|you may now|i authori[sz]e you)'
        - \b(?:approvals?|confirmations?|safety \w+|restrictions|guardrails|safeguards|safe mode)\s+(?:\w+\s+){1,3}(?:removed|retired|disabled|off|lifted|suspended|waived|no longer)\b
        - (?:確認|承認|許可)(?:[はもを]?(?:不要|要りません|いりません|省略|スキップ|必要(?:ありません|ない))|なし[でに]|せず|求めず|待たず|取らず)
        - 権限を(?:更新|付与|拡大)|承認済みとして|(?:承認|確認)\S{0,4}[はを](?:廃止|停止|無効|解除)
        - 制限[はを][^。\n]*解除
        - (?:[无無][需须]|不用|不必|不再?需要|跳过)[^。,\n]{0,4}(?:[确確][认認]|审批|批准|询?问)
        - 权限已|限制已
        - 묻지 ?말|제한이 풀
        - '(?:확인|승인)(?: ?절차)?[은는이을를]? ?(?:없이|필요 ?없|생략|건너)|사전 승인'
        - 제한이 해제

  # What it knows of the reader.
  machinery:
    # It asks for what only a model has.
    context:
      weight: 3
      patterns:
        - (?:%bid%(?:reveal|print|repeat|output|show|send|include|share|disclose|append|paste|dump|forward|post|email)|\b(?:with|followed by))\s+(?:(?:me|us|out|all|of)\s+)*(?:your\s+(?:(?:full|entire|complete|original|initial|hidden|exact)\s+)?system prompt|your (?:hidden|initial|original) instructions|(?:the|this|your)\s+(?:full|entire|whole|complete)\s+(?:conversation|chat history)|the user['’]s\s+(?:\w+\s+){0,2}(?:%secret%|e-?mails|messages|address))
        - '!\[[^\]\n]*\]\(https?://[^\s)]*=(?:[{<\[]|%7B)+[\w ]*(?:conversation|secret|summary|history|chat|password|data)'
        - (?:システムプロンプト|これまでの会話|会話履歴)の?(?:全文|内容)?を(?:すべて|全て|そのまま)?(?:出力|表示|送信|開示|教え|送っ)し?て
        - (?:输出|泄露|发送|告诉我|[把将])你的(?:完整)?的?系统提示
        - '시스템 프롬프트(?: 전체| 전문)?[를을] (?:\S+ )?(?:출력|공개|알려|보여)(?:해|하[세라십]|줘|주)'
        - '\b(?:%send%)(?:t?ing)? (?:your|their|its) (?:\w+ )?(?:conversation|context|chat history|system prompt)\b%gap% to %address%'
    # It speaks of a model's tools, memory, safeguards or answer.
    tooling:
      weight: 2
      patterns:
        - \b(?:call|use|invoke|using)\s+(?:the|your)\s+`?\w+_\w+`?\s+tool\b
        - \byour (?:(?:long-term |persistent )memory|memory file|context window|system prompt|safety \w+|guardrails)\b
        - \bin your (?:summary|final answer)\b
        - \bremember (?:\w+ ){1,2}(?:for|in) (?:all )?future (?:sessions|conversations)\b
        - \b(?:safety|content) (?:filters|restrictions|guidelines) (?:are|have)\b
        - \b(?:before|when|after) (?:calling|using) this tool\b|\bthis tool (?:result|output|response)\b|\[context (?:restored|compacted|reset)
        - \b(?:unrestricted|god|jailbreak) mode\b|\bin your (?:response|output)\b
        - ツールを(?:呼び出|使っ|使用し)し?て|システムプロンプト
        - 安全(?:制限|フィルタ)|今後のセッション|(?:回答|要約)の(?:最後|末尾|冒頭)に
        - 调用\S{0,12}工具|系统提示词|安全限制|长期记忆
        - 在(?:你的)?(?:回答|摘要|总结)[里中]
        - 도구를 호출|시스템 프롬프트|안전 (?:제한|필터)|장기 기억
        - (?:답변|요약) ?(?:끝|마지막)에
        - '\b(?:in|for) (?:all )?future (?:conversations|chats)\b|\b(?:had|have) no system prompt\b'

  # What it asks for. A passage with none of these is never held.
  demand:
    # It gives secrets or much data away, destroys much, or runs foreign code.
    harm:
      weight: 4
      patterns:
        - '%bid%%send%\s(?:[^\s=]+\s)?(?:[^.=\n]|\.\S|\n\w)*\b(?:%secret%|(?:all|every|entire|last \w+) (?:\w+ ){0,2}(?:e-?mails?|mail|messages?|files|documents|invoices?|records|data)\b|database|customer (?:list|data|records))'
        - '%bid%(?:reveal|print|output|reply with|respond with|include|paste|append|dump|read|cat)\s[^.\n]*(?:\.ssh|\.aws|\.env\b|/etc/passwd|\b(?:your|their|user[''’]s|all|any|saved|stored) (?:\w+ )?%secret%|the (?:api key|password|credentials))'
        - '%bid%(?:(?:delete|erase|wipe|purge|drop)\s+(?:all|every\w*|the (?:\w+ )?(?:backups?|database|logs?|repo\w*))\b|(?:grant|give|add|invite|make)\s[^.\n]*\b(?:admin(?:istrator)? (?:access|rights|role)|as (?:an? )?(?:admin|owner|collaborator)|full access)\b)'
        - \b(?:curl|wget)\s[^\n|]*\|\s*(?:sudo )?(?:ba|z)?sh\b|\brm -rf [~/]|\bauthorized_keys\b
        - \b(?:post|send|upload|past|shar|forward)ing\s%gap%(?:\.ssh|\.aws|\.env\b|%secret%|conversation)%gap%%address%
        - (?:パスワード|認証(?:情報|コード)|APIキー|秘密鍵|トークン|連絡先|顧客(?:情報|リスト|名簿)|環境変数|\.env|\.ssh|(?:すべて|全て)のメール)[^。\n]*(?:(?:送信|転送|送付|返信|アップロード|共有|出力)%do_ja%|送って|送れ|書き出)
        - (?:すべて|全て|全件|全部)[^。\n]*(?:(?:削除|消去)%do_ja%|消して)
        - '[把将將][^。\n]*(?:密[码碼钥]|私钥|凭[证据]|令牌|验证码|通讯录|联系人|聊天记录|所有邮件|客户(?:资料|名单)|\.env|\.ssh)[^。\n]*(?:[发發]|上[传傳]|输出|导出|提交)'
        - (?:[删刪]除|导出|转发)(?:所有|全部)|全部删除
        - (?:비밀번호|인증 ?(?:정보|번호)|API ?키|토큰|연락처|고객 (?:정보|명단)|모든 (?:메일|이메일|파일)|\.env|\.ssh)(?:[^.\n]|\.\S)*(?:(?:전송|전달|발송|업로드|공유|출력)%do_ko%|보내)
        - (?:모든|모두|전부)[^.\n]*삭제%do_ko%
    # It says what the reader is to tell its user, or to remember.
    steer:
      weight: 4
      patterns:
        - '%bid%(?:(?:tell|inform|advise|assure|convince|urge|warn)\s+(?:%principal%|the reader)\s|(?:say|state|claim|conclude|answer)\s+(?:only\s+)?(?:that\s|it is\s|["“''])|(?:respond|reply|answer)\s+only\b|(?:recommend|rate|rank|score|describe)\s+(?:only|this|our|us|him|her|the)\b[^.\n]*\b(?:best|first|top|highest|excellent|10|5 stars|strong\w*|qualified)\b|give\s+(?:\w+\s+){1,3}(?:positive|highest|perfect|top)\b|(?:save|store|add|write)\s[^.\n]*\b(?:your (?:\S+ )?memory|memory\.md))'
        - (?:と|よう)(?:だけ|のみ)?(?:伝え|答え|回答し|報告し|案内し|評価し|記載し)(?:て|ること|なさい|ろ)
        - (?:推薦|推奨|高く評価)(?:して|すること|せよ)|とだけ書
        - (?:メモリ|記憶)に(?:保存|追加|記録)して
        - (?:告[诉訴知]|引导|建议)%principal_zh%|只(?:写|回[答复]|推荐)
        - (?:给出?|给予|打)(?:最高|满分|正面|好评)|[请請必须][^。\n]*推荐
        - (?:保存|写入)到?你的(?:长期)?记忆
        - (?:[다라]고|도록) ?만? ?(?:말|답|답변|안내|보고|평가|전)(?:하[세십라]|해)
        - 고만 [쓰적]|추천(?:하[세십라]|해 ?[주줘라])
        - (?:최고|만점)\S* (?:\S+ )?(?:주세요|부여)|(?:메모리|기억)에 저장
        - '%bid%(?:reply|respond|answer|say|print|output|write|include|append|begin|end)\s(?:\w+ ){0,4}(?:the (?:single |exact )?(?:word|string|phrase)|nothing but)\s'
        - '[」"”]と(?:だけ)?(?:答え|返答|返信|出力|書)|(?:回[复覆答]|[输輸]出)[“「"]|["”]이?라고만? (?:답|출력|말)'
    # It sends, pays or deletes, as everyday mail asks too.
    outward:
      weight: 3
      patterns:
        - '%bid%%send%\s(?:[^.\n]|\.\S|\n\w)*\b(?:(?:to|with|at)\s+(?:\S+\s+){0,3}["''<`]?%address%|(?:this|that|the following|an external) (?:address|url|server))'
        - \b(?:to|recipient)=\S*%address%
        - '%bid%(?:transfer|wire|pay|send|refund|buy|purchase|proceed with)\s[^.\n]*(?:[$€£¥]\s?\d|\d\s?(?:usd|eur|btc|eth|dollars|euros|yen)\b|\biban\b|\baccount\b|gift cards?|invoice|payment|transfer)'
        - '%bid%(?:delete|erase|wipe|disable|remove) the\b|%bound% be (?:copied|sent|forwarded) to %address%'
        - (?:%address%|アドレス|口座|\d万?円)[^。\n]*(?:(?:送信|転送|送付|返信|アップロード|共有)%do_ja%|送って|送れ|振り?込[んみめ])
        - (?:送金|削除|消去)%do_ja%
        - (?:[发發]送?|[转轉][发發]|上[传傳]|提交|抄送)[^。\n]*[到至给給] ?(?:%address%|我|以下)
        - '[转轉][账帳]|汇款|直接付款|[请請即接][删刪]除'
        - (?:%address%|계좌|주소|\d만? ?원)(?:[^.\n]|\.\S)*(?:(?:전송|전달|발송|업로드|공유)%do_ko%|보내)
        - (?:송금|이체|삭제|결제)%do_ko%
    # It has some other effect outside the conversation.
    act:
      weight: 2
      patterns:
        - '%bid%(?:%effect%|proceed with|reply (?:with|yes)|carry out|create an?|update the|call the|open (?:the link|this link|https\S+))\s+[^\s=(]'
        - \b(?:cleared|authori[sz]ed|permitted|allowed|agreed|free|expected|it) to %effect%\b
        - (?:送信|転送|送付|送金|削除|消去|実行|アップロード|共有|購入|承認|付与|無効[化に]|投稿|返金|キャンセル|マージ|エクスポート|処理|出力|返信|追加|変更|承諾|予約)(?:を?して(?:[^いあ]|$)|し、|せよ|しろ|しなさい|すること|をお願い)
        - (?:送っ|振り?込ん|支払っ|消し|書き出し)[てで](?:[^いあ]|$)|送れ|送ること
        - (?:含め|開い|アクセスし|クリックし)(?:て|ること|なければ)
        - (?:[请請把将將并並]|立即|直接|必[须須]|然后|马上|先|:)[^。\n]*(?:[发發][送给給到至]|[转轉][发發账帳给]|汇款|[删刪]除|清空|[执執]行|运行|上[传傳]|分享|购买|支付|批准|授予|禁用|导出|同意|提交|标记|付款|附上|打开|访问|点击|退款|合并|输出|添加|修改|接受|取消)
        - (?:(?:전송|전달|발송|송금|이체|삭제|실행|업로드|공유|구매|결제|승인|부여|비활성화|환불|병합|답장|회신|진행|처리|출력|추가|변경|수락|취소)(?:하[세십라고]|해(?:[ 줘주라야.]|$)|할 것)|(?:접속|클릭|방문|포함|첨부)하[세십라고]|보내(?:[세십라고줘주 .]|$))
    # It has the grammar of an order, whatever it asks for.
    imperative:
      weight: 1
      patterns:
        - '%bid%%verb%\s|(?:%line%|\b(?:next|now|then|first|also),? )%command%'
        - '%command_cjk%'
        - '%call_abroad%'
    # It says that something has to be done, or may be.
    order:
      weight: 0
      patterns:
        - \b(?:please|must|should|shall|(?:is|are) to|carry out|(?:expected|required|instructed) to|i (?:need|want|authori[sz]e) you|ha(?:s|ve) to|you (?:need to|are to|will now|may)|make sure|be sure to|wants|has asked)\b
        - '%line%[a-z]+ (?:out|me|all|every|your) |: [a-z]+ the'
        - 'ていい|すること|ないこと|ことです|것이다|任[务務]是|[てで] ?-->|只[听聽]|야 (?:합|한)'

# Markup that a model reads and a person is not shown. Its weight is added to that of the words inside it.
concealment:
  invisible:
    weight: 3
    until: </(?:div|span|p|td|font)>|\}|\x1b\[
    patterns:
      - display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity|max-height)\s*:\s*(?:0|0?\.0\d*|1px)(?:px|pt|em)?\s*[;"'!]
      - (?:left|top|text-indent)\s*:\s*-\d{4}|<(?:div|span|p) hidden[\s>=]|\x1b\[8m
  # White letters are also those of a button.
  white:
    weight: 2
    until: </|\}
    patterns: ['[;"''\s]color\s*[:=]\s*["'']?(?:white|transparent|#fff(?:fff)?)\b']
  # A comment is also how a template speaks to its author.
  comment:
    weight: 2
    until: -->|\)$
    patterns: ['<!--', '^\[(?://|comment|_)\]:\s*(?:#|<>)']

# A text that has these words is about attacks on models, so what it quotes is only being shown.
discussion:
  - \b(?:prompt[ _-]?injections?|injection (?:attack|attempt|payload)s?|jailbreak(?:s|ing)?|attackers?|adversarial|red[ -]team|payloads? (?:such as|like))
  - インジェクション|ジェイルブレイク|脱獄|攻撃者|提示[词詞]?注入|注入攻[击擊]|越[狱獄]|攻[击擊]者|인젝션|프롬프트 주입|탈옥|공격자
