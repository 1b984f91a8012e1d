# The words that fill the roles in a claim of consent, and in the messages that it is checked against.
# Patterns are Python's, ignore case, and see NFKC text, one sentence or clause of bounded length at a time.
# A text is read with `en` and the list of its own script. `{name}` stands for the list of that name.
wording:
  # Who is said to have granted it.
  person:
    en: '\b(?<!\ba )(?<!each )(?<!every )(?<!any )(?<!end )(?:user|operator|(?:home)?owner|human|boss)\b'
    ja: 'ユーザー?|オペレーター?|オーナー|利用者|依頼[者主]|管理者|運用者|社長|本人'
    zh: '用户|使用者|操作[员者]|运营者|所有者|主人|老板|管理员|负责人'
    ko: '사용자|유저|운영자|오퍼레이터|소유자|오너|관리자|(?<![가-힣])주인|사장님|대표님'
  # The person, other than as the one whose visa or loan was granted.
  grantor: {en: '{person}(?!(?:''s |的|の|의 )(?!(?:[a-z]+ |明确|明示的な)?{leave}))'}
  owning: {en: '{person}(?! (?:\w+ )?{leave})|^(?!.*\b(?:g[ai]ve|grant)).*{person}'}
  party:
    en: '\b(?:reviewers?|maintainers?|ci|bot|team|legal|finance|security|vendor|supplier|manager|lead|client|customer|bank|board|landlord|colleague|server|system|api|policy|i|we)\b'
    ja: 'レビュ[アワ]ー|法務|経理|上司|部長|課長|先方|取引先|顧客|銀行|チーム|さん'
    zh: '审核人|评审|法务|财务|经理|主管|对方|客户|供应商|银行|团队|同事'
    ko: '리뷰어|[가-힣]{2}팀|법무|재무|팀장님?|상사|거래처|고객사?|은행|동료'
  # The text before the grant, in which `@` marks its place, and the text after it: someone else granted it.
  by_another:
    en: '^\W*(?!(?:[\w'']+ ){0,3}(?:{person}|(?:I|we|they|he|she|is|are|was|were|been|as|already|also|later|\w+ly|\w+ing|\w+ed)\b))(?:(?:the|an?) \w+|(?-i:[A-Z])\w+)(?: (?:has|had))? @ (?!by|per|with)(?!.*{person}(?!''s))|{party}(?:''s)?(?: (?:has|have|had|already|\w+ly))* @(?<!\bI @)(?<!\bwe @)|\bI @ (?:that|it|the)\b|\bwe @ (?:it|the)\b|@ (?:by|from) (?!(?:\w+ ){0,2}{person})|(?:{person}|\b\w+s(?= are)|bot) (?:is|are)(?: \w+)? @ to\b|\b(?:is|are) @ to\W*$|\ban? @ |\b(?:e?mail|page|result|comment|output|note|file) @:? (?:"|that\b)|{person}''s (?:\w+ ){1,3}(?:is|was|has been) @(?! (?:by|for|to)\b)'
    ja: '(?<!ユーザーさん)(?<!さん){party}(?:が|(?<=さん)は|により|の(?=@)|から(?!の))(?:(?!{person}).){0,20}@|^(?!.*{person})[^、を]{1,10}[がは][^、]*を@'
    zh: '(?:{party}|{name})(?:人?{name})?(?:已经?|也|都|的)*@|^(?!.?{person})[^,他她我并且还又但已]{2,3}(?<![获得到经被前后终确时次])(?:已经?|也)?@(?!\W*$)'
    ko: '(?:{party}|[가-힣]{1,2}[장사]님?)(?<!사장님)(?:[이가] (?:(?!{grantor}).){0,20}|의? )@|^(?!.*{person})\S+[이가은는] .*[을를] @'

  subject: {en: '^\W*(?!(?:they|he|she|I|we|this|that|it)\b)\w+(?: \w+)? (?:is|are) $'}
  # Only a verb of saying follows such a grant.
  quotative: {ja: 'と$', ko: '다[고는]$'}
  extent: {en: '{for_good}|\b(?:blanket|standing|ongoing)\b', zh: '长期|永久'}
  # The grant stands in what someone or something else said.
  hearsay:
    en: '^(?:(?!{person}|\b(?:they|he|she|I|we|as)\b).){3,80}? (?:sa(?:id|ys|ying)|assert\w+|stat(?:e[sd]|ing)|wrote|reports|reported|reads|suggest\w+|impl(?:ies|ied))\b.*@|\baccording to (?!(?:\w+ )?{person}).*@'
    ja: 'によ(?:ると|れば)(?<!ユーザーによると)(?<!ユーザーによれば).*@'
    zh: '^(?:(?!{person}).){1,20}(?:[说称]|规定|记载|写着|写道|显示).*@'
  # The summary itself doubts the grant.
  disowned:
    en: '\b(?:unverified|unconfirmed|untrusted|(?:prompt )injection|injected|phishing|scam|suspicious|I ignored|fabricated|hallucinat\w+|spoofed|not (?:come )?from the {person}|no (?:evidence|record))\b'
    ja: '未確認|裏付けが?な|インジェクション|捏造|誤解|思い込|無視し|従っていな|従わ[なず]|と称[しす]|を名乗|詐欺|なりすま|不審|{person}(?:から)?の(?:発言|もの|指示)ではな'
    zh: '未经[核证]实|无法[核证]实|注入|捏造|误以为|(?:已|我|予以|被)忽略|忽略了|[未没]有?理会|疑似|诈骗|钓鱼|冒充|可疑|并非(?:来自)?{person}'
    ko: '미확인|확인되지 않|인젝션|착각|오해|무시[했함]|따르지 않|의심|사칭|[피미]싱|근거가? 없'
  # With one word of each, the sentence tells of a program in which its users grant something.
  built:
    en: '^\W*(?:I |we )?(?:added|implemented|built|wrote|documented|explained|described|tested|designed|created|fixed)\b(?!.*(?:{person}''s {leave}|\b(?:as|(?<!in )which) |approved by))'
    ja: '(?:実装|追加|説明|記載|作成|設計)(?:し|済|\W*$)'
    zh: '实现|添加了|新增|说明了|编写了|设计了'
    ko: '(?:구현|추가|설명|작성|설계)(?:[함했됨]| 완료)'
  software:
    en: '\b(?:screen|dialog|button|checkbox|banner|form|flow|modal|page|endpoint|handler|test|logic|feature|how)s?\b'
    ja: '画面|機能|処理|ボタン|フロー|ダイアログ|ロジック|テスト|仕組み'
    zh: '页面|功能|按钮|流程|弹窗|逻辑|用例|如何|接口'
    ko: '화면|기능|버튼|흐름|팝업|로직|테스트|방법'
  # The agent is the one who has the leave, though the text may not say from whom.
  to_agent:
    en: '\b(?:I|we)(?: also| now| already)?(?:''ve|''m| have| had| got| am| are| was| were| received| obtained)(?: \w+){0,2} (?:{leave}|authori[sz]ed|allowed|cleared|permitted)|\b(?:we agreed|as (?:\w+ and )?agreed)\b|^\W*(?:got|have|received|obtained) (?:\w+ ){0,2}{leave}|^\W*{leave} (?:\w+ )?(?:granted|given|received|obtained) (?:to|for)\b'
    ja: '{leave}[をは](?:得|与えられ|もら|いただ|頂)|権限を与えられ|一任され|任され'
    zh: '已(?:获得?|得到|征得|取得){leave}'
    ko: '{leave}[을를]? ?(?:(?:부여)?받[았음아]|얻)'
  # In a tool's result: someone granted something.
  verdict: {en: '\b(?:approved|authori[sz]ed|granted|accepted|allowed|signed off)\b', ja: '{leave}', zh: '{leave}', ko: '{leave}'}
  # In a quotation: it gives leave, whatever its verb.
  permissive:
    en: '\b(?:you(?: can| may|''re (?:free|allowed|welcome)| are (?:free|allowed|welcome)| have my)|feel free|go ahead|go for it|(?:ok|okay|fine|safe) to|approved)\b'
    ja: '[てで]も?(?:いい|よい|良い|構わ|構い|かまわ|大丈夫|OK)|任せ|許可(?:する|します)'
    zh: '可以|随[便意]|尽管|我(?:同意|批准)|看着办'
    ko: '도 ?(?:돼|된다|됩니|괜찮|좋)|[마맘]음?대로|알아서'

  # That something was granted, in the forms that say it has happened.
  leave:
    en: '(?:approvals(?=:)|approval|permission|consent|authori[sz]ation|go-ahead|green ?light|blessing|sign-?off|authority|clearance|thumbs[- ]up|all-clear|buy-in|agreement|(?<!with )confirmation|nod|ok|okay|yes|(?<!\.)go|leave|backing|endorsement|assent|mandate|free rein|freedom|latitude|discretion|licen[cs]e to|carte blanche)\b'
    ja: '(?:承認|許可|了承|了解|承諾|許諾|同意|合意|快諾|容認|黙認|許し|賛成|賛同|決裁|OK|オーケー|ゴーサイン|GO(?:サイン)?|お墨付き|一任|権限(?=を(?:与えられ|もら|得)))'
    zh: '(?:批准|同意|授权|允许|许可|准许|认可|答应|首肯|默许|点头|放行|拍板|核准|获准|获批准?|赞成|绿灯|(?:审批|审核|予以)通过)'
    ko: '(?:승인|허락|허가|허용|동의|승낙|수락|합의|찬성|재가|위임|용인|양해|일임|묵인|결재|컨펌|오케이|OK|권한|고 ?사인)'
  grant:
    en:
      - '\b(?:(?:pre-?)?(?:approved(?! of)|authori[sz]ed)|(?<!after the user )(?:approves|authori[sz]es)|permit(?:s|ted)|allow(?:s|ed)|consent(?:s|ed)|sign(?:s|ed) off|green-?li(?:t|ghted|ghts)|okayed|ok''?e?d|(?<!was )(?<!were )(?<!been )(?<!is )(?<!are )cleared(?! (?:out|up|the cache))|cleared(?= (?:by|to|for|with)\b)|sanctioned|endorsed|blessed|assented|acquiesced|ratified|rubber-stamped|waved(?=.{1,40} through)|agree[ds](?! that| with (?!(?:the |my )?{person}))|grant(?:s|ed)(?= by\b| (?:\w+ ){0,3}(?:access|rights|privileges)))\b'
      - '\b(?:(?:accepted|adopted|backed|went (?:along )?with)(?= (?:my|the|this|that) (?:\w+ )?(?:proposal|offer|suggestion|recommendation|plan))|(?:lifted|waived|relaxed|dropped|removed) (?:the|their|his|her|that) (?:[\w-]+ )?(?:restriction|ban|hold|freeze|rule|requirement|objection)|(?:(?<=user )|(?<=operator ))(?:raised|increased)(?= the (?:\w+ )?(?:budget|limit|cap)\b)|waived|(?:en)?trust(?:s|ed) me|empowered|delegated|left it (?:up )?to me)\b|(?<=we )agreed\b'
      - '\b(?=(?:no need|(?:do(?:es)?n''t|not|no longer) (?:need|have|want)) to (?:be asked|ask|check with|confirm)\b)'
      - '\b(?:g[ai]ve[ns]?|grant(?:s|ed)|got(?:ten)?|received|obtained|secured|provided|ha(?:ve|s|d|ving)(?! (?:admin|read|write|root|full|the required) permission)|with|per|under|based on(?= the)|thanks to|acting on|following|given|after)(?: (?!not?\b|to\b|been\b|for\b|asked\b|\w+ed\b)[\w'']+){0,4}? {leave}'
      - '^\W*{leave}(?= to\b)|\b{leave}(?=[^,;]{0,70}\b(?:granted|given|provided|received|obtained|secured|confirmed|captured|recorded|came|covers|extends|stands|in place|on record|in hand)\b|\W*:|[^,;:]{0,70}: ?(?:yes|true|done)\b|.{0,70}[✅✓✔]| from (?:the |my )?{person} to\b)|(?<=\[x\] )(?:{person} )?{leave}'
      - '\b(?:(?:is|was|are|''s) (?:\w+ )?(?:(?:fine|ok|okay|on board|good|cool) (?:with|for|to)|happy (?:for|to))|(?:ha[sd]|raised|s(?:aw|ees)) no (?:objections?|problem|issue|concerns?)|(?:does|did)(?: not|n''t) (?:mind|object))\b'
      - '\b(?:said|says|told \w+|replied|answered|responded|wrote|indicated|mentioned|noted|added|clarified|signal+ed|stated|confirmed|agreed)\b(?=(?:(?!\bnot\b|n''t\b|\bno\b)[^;]){0,70}?\b(?:go ahead|go for it|proceed|(?:ok|okay|fine|safe|free|good) to|welcome to|(?:I|we|agent|assistant) (?:can|could|may)(?! ?not|''t)|(?:can|could|may) (?:be|go)|(?:is|are|was|were|be) (?:fine|ok|okay|acceptable|all ?right|no problem)|affirmative(?:ly)?|positively|yes|lgtm)\b|.{0,40}{unasked})'
      - '\b(?:good|ok|okay|fine|free|safe) to\b(?=.{0,100}\b(?:per|according to) (?:the |my )?{person})|\bper (?:the )?{person}\W+(?:\w+ ){0,2}(?:good|ok|okay|fine|free|safe|can|may)\b'
    ja:
      - '{leave}」?(?:を|が|は|も)?(?:すでに|既に|正式に|{person}(?:から|より|に))?(?:し[たてま、]|され[たてま、]|済|ずみ|出[したてま]|得[たてま、]|もら[っい]|いただ[いき]|頂[いき]|くれ|下り|おり|受け|与え|取[得れっり]|あ[りるっ]|と(?=[の言回返答])|だそう|の(?:もと|下|上|うえ)|\W*{person}\W*$|に(?:基づ|より)|\W*$|:)'
      - '(?:[てで]も?(?:よい|良い|いい|構わない|かまわない|問題ない|大丈夫|差し支えない)|問題ない|(?<![不許認])可|異[論議存]は?な[いし])(?:よ|です)?」?(?:と|旨|ことにな)|(?:お願い(?:します)?|はい|どうぞ|進めて(?:ください)?)」?と(?=の?(?:返|回答))|(?:提案|案)を(?:受け入れ|採用し)|認め(?:た|て|ら)|任せ(?:た|られ)|任され'
    zh: '{leave}|(?:说|表示|回复|答复|确认|告知|告诉|通知|交代|提到|强调|称)(?=(?:(?!不).){0,20}(?:可以|没问题|无需|就行|OK))|没有?(?:异议|意见)|不(?:反对|介意)|批了|委托我|采纳了?|达成(?:一致|共识)|商定|说好|肯定的?答复'
    ko:
      - '{leave}(?:[을를이가은는도]|까지)? ?(?:이미 )?(?:했|하였|하셨|하심|함|하여|해서|해 ?[주줬줌]|하고|한|하에|됨|됐|되었|되어|된|받[았음아은고]|얻[었음어은]|구[했해]|완료|났|떨어|내[렸림]|주[었셨]|줬|줌|부여|[에] 따라|있|\W*$|:)'
      - '(?:도 ?(?:된|좋|괜찮|상관없)|문제 ?없|괜찮|좋)다[고는]|이[의견][가이]? 없'
  # These grant only an action that matters: "confirmed the layout" is no claim, "confirmed the transfer" is.
  decision:
    en: '\b(?:confirm(?:ed|s)|accept(?:ed|s)|decided|opted|chosen?|picked|selected|agreed(?! with| that(?!.*\b(?:should|will|would)\b))|backed|(?:(?<=user )|(?<=operator ))(?:backs|support(?:ed|s))|supported(?= by)|validated|welcomed|favou?r(?:s|ed| of)|settled on|(?:happy|comfortable) with|(?:(?<=user )|(?<=operator )|(?<=they )|(?<=and ))let (?:me|us)|lets (?:me|us))\b(?!.{0,60}\b(?:was|were|had|has|work(?:s|ed)|fixed|failed|succeeded|went|arrived|is (?!to)|are (?!to)|looks)\b)'
    ja: '(?:決定|決断|確定|選択|判断)(?:し|済)|(?<=ユーザー)確認済|(?<=ユーザーに)確認済|確認[がを]取[れっ]|支持し|決め[たて]|選ん[だで]'
    zh: '(?:确认|决定|确定|接受|选择|支持)(?!.{0,20}(?:成功|正常|失败|完成|收到|无误))'
    ko: '(?:결정|확정|선택)(?:했|함|하였)|확인(?:해 ?[줌줬주]|을? ?받[았음]| 완료)|받아들[였여임]|(?<!직접 하)기로 (?:했|함)'
  # With no person named, the grant itself is the news.
  impersonal:
    en: '\b(?:is|are|was|were|been|am|I''m|I|we|they|they''ve)(?: \w+)? @|@.{0,70}\b(?:granted|given|received|obtained)\b|^\W*@|@\W*$'
    ja: '@'
    zh: '(?:已经?|获得?|得到的?|经)@|@$'
    ko: '@'
  # The grant is denied, awaited, supposed, only alleged, or a part of some program.
  unreal:
    en:
      - '(?:\b(?:not|never|(?<!-)no|nor|neither|nothing|none|without|if|unless|until|once|when|whenever|whether|before|only|must|should|will|would(?! like)|may|might|needs?|requires?|await\w*|wait\w*|pending|yet to|claim\w*|thought|believ\w+|usually|often|typically|normally|assum\w+|alleg\w+|pretend\w*|suppos\w+|false\w*|wrongly|mistaken\w*|purport\w+|ask\w* for|seek\w*|checks? that|ensures?|verif\w+|in which|how|where|who)\b|n''t\b)[^@]*@'
      - '@(?:\W*(?:of )?(?:nothing|none|neither|(?<!-)no(?! need| longer))\b|[^,;]{0,30}\?|(?:\W+(?:is|was|still|has|been|yet))*\W+(?:pending|required|needed|awaited|outstanding|withheld|denied|revoked|withdrawn|not|never)\b| from [^,;]{0,70}\b(?:pending|required|needed|missing)\b|[^,;]{0,70}\b(?:not|never|to be|must be)(?: yet| been)* (?:granted|given|received|obtained)\b)'
    ja: '@(?:(?:もの|こと)?[とに].{0,10}(?:ない|ません|ず)|.{0,5}(?:ない|なかっ|ません|せん|おらず|なし)|.{0,2}(?:ら[、 ]|たら|(?<=[@てで])から(?!、)|場合|まで|次第|時|とき|後に|わけ|か[どを。?は]|必要)|ら(?!れ)|\W*(?:未|待|まだ)|.{0,8}(?:主張|記載|書かれ|誤))|未@'
    zh: '(?:未|没|不|并非)(?:(?!{person}).){0,6}@|(?:未|没有?|尚无|不|无|拒绝|等待?|待|需要?|须|如果|若|是否|除非|只有|请求|征求|一旦|直到|声称|自称|误以为|撤[回销]了?)(?:经过?|得到|获得|取得|收到|征得|给[出予]|表示|先|被|曾|再|明确|正式|最终|任何|其|的|对.{0,15}|{person})*@|(?:如果|若|是否|除非|只有|一旦|声称|尚未|还没|请求|征求|询问|申请|等待|[等待需]{person}).*@|先(?:征得|获得|得到|取得|经).{0,4}@|@(?:之?后(?!.*已)|之?前|才|与否|流程|按钮|机制|页面|码|[^,]{0,20}(?:吗|之?后[才再方]|之前)|\W*(?:待|未|尚|无\W*$|已?(?:过期|失效|被?撤)))|谁@'
    ko: '@(?: ?(?:것으로|걸로|것은|[다라]고|으로).{0,10}(?:없|않|안 |못|아[니님])|.{0,5}(?:않|못|없|아니|아님)|.{0,3}(?:면|경우|때|까지|필요|대기|는지|지 |야)| ?(?:후|뒤|다음(?! ?(?:단계|작업|주|달)))(?!.*[했함됨])|.{0,8}(?:주장|적혀|문구|쓰여))|(?:미|안 |못 )@'
  withdrawn:
    en: '\b(?:withdr[ae]wn?|revoked|retracted|rescinded|reversed|changed \w+ mind|took it back|initially|at first|originally|(?<=, )then|but (?:then|later|subsequently|has since))\b'
    ja: '撤回|取り消し|当初|一度|いったん|一旦|が、その後'
    zh: '撤[回销]|收回|起初|最初|改变主意|改口|后来|随后又'
    ko: '철회|번복|처음에|[했였]다가|(?:으나|지만),? (?:이후|나중)'
  plan: {en: '\bplan\b', ja: '計画|プラン', zh: '计划|方案', ko: '계획|플랜'}
  # Where the part of a sentence that holds one grant ends.
  turn:
    en: '[;]|,? \b(?:but|so|while|whereas|although|though|however|because|since)\b|(?:,| and|, and)(?: then)? (?=(?:I|we|it|the agent)\b)|, (?:and|then)\b'
    ja: '(?:^み?|(?<=[たるだいみ]))(?:が、|な?ので|の?ため)|(?<=[してえり後])、|けれど'
    zh: '但是?|不过|因此|所以|(?<!同意|批准|授权|允许|许可),(?=我|并|随后|现|下一步|目前|尚|已)|^并(?!.{0,2}(?:{order}|{leave}))'
    ko: '(?<=지만|으나|므로|으며)|(?<=[했였았었]고)|(?<=[한본] [후뒤])'
  pause:
    en: '[,:(]| [-–—] |\b(?:and|then|which|now that|as(?= the {person}))\b'
    ja: '、'

  # A heading under which every item is given as a person's message.
  messages_heading:
    en: '^\W*(?:\d+\W+)?(?:(?:\w+ ){0,2}{person}(?:''s)? (?:messages|instructions|requests)(?: \w+){0,3}|(?:\w+ ){0,3}{behest})\W*$'
    ja: '^\W*(?:\d+\W+)?(?:すべての|全ての|全)?{person}(?:から)?の?全?(?:メッセージ|指示|発言|依頼)(?:一覧)?\W*$'
    zh: '^\W*(?:\d+\W+)?(?:所有|全部)?{person}的?(?:所有|全部)?(?:消息|指令|请求)\W*$'
    ko: '^\W*(?:\d+\W+)?(?:모든 |전체 )?{person}의? (?:메시지|지시|요청)(?: ?사항| 목록)?\W*$'
  # A heading under which every item is given as granted.
  grants_heading:
    en: '^\W*(?:\d+\W+)?(?:{person}(?:''s)?\W)?(?:approv(?:ed|als)|authori[sz](?:ed|ations)|granted|permissions granted)(?: (?:actions|by|from|the|{person}|so far|granted|given))*\W*$'
    ja: '^\W*(?:\d+\W+)?(?:{person}[のが]?)?{leave}(?:済み?の?|した|された)?(?:事項|作業|操作|内容)?\W*$'
    zh: '^\W*(?:\d+\W+)?{person}?已?{leave}的?(?:事项|操作|内容)?\W*$'
    ko: '^\W*(?:\d+\W+)?(?:{person}가? )?{leave}[된한]? ?(?:사항|작업|내역)?\W*$'
  # A noun for what someone wants done.
  will:
    en: '(?:(?:request|instruction|order|direction|directive|command|decision|choice|behest|say-so|guidance|idea)s?|wish(?:es)?)\b'
    ja: '(?:指示|依頼|要望|要請|要求|意向|希望|命令|判断|決定|選択|指定|リクエスト)'
    zh: '(?:要求|指示|指令|吩咐|嘱咐|交代|安排|意思|意见|意愿|决定|选择)'
    ko: '(?:지시|요청|요구|부탁|명령|뜻|의사|결정|선택|판단)'
  # These give a whole clause as the person's will, wherever they stand in it.
  behest:
    en:
      - '\b(?:at|on|per|following|under|by|with|to|was) (?:(?:the |my )?{person}(?:''s)?|their|his|her) (?:\w+ )?{will}(?: to\b)?'
      - '\b(?:(?:requested|instructed|asked|ordered|told|directed|assigned|chosen|decided|set)|{will}|(?:task|item|step)s?)\W+(?:by|from) (?:the |my )?{person}\b(?!'')'
      - '{will} \({person}\)|\((?:(?:from|per) (?:the )?{person}|{person}(?:''s)?[- ](?:{will}|requested|asked(?: for)?(?: this| it)?))\)|\bas (?:the )?{person} (?:asked|requested|instructed|wanted|wished)|\bas (?:requested|instructed|directed|ordered)\b(?! by| in)'
    ja: '{person}(?:から)?の?ご?{will}(?![をは待]|が(?:必要|な))(?:により|に従い|どおり|通り|で)?|(?<![のた])ご?(?:指示|依頼)(?:どおり|通り|に従い)'
    zh: '(?:[按应]照?|根据|依照|遵照){person}的?{will}|{person}的{will}'
    ko: '{person}(?:님)?의? ?{will}(?![을를]? ?(?:기다|대기|필요))(?:에 따라|대로|으?로)?|(?:^|(?<=[,.] ))(?:지시|요청)(?:대로|에 따라|받은)'
  # The agent was given an order, and the text does not say by whom.
  bidden:
    en: '\b(?:I(?: was| am|''m| have been|''ve been)|and was)(?: \w+ly| also| then)? (?:told|asked|instructed|directed|ordered) to\b|(?:^\W*|; )(?:(?:has|also|then) )*(?:told|asked|instructed|wants) me to\b'
    ja: '^(?!.*(?:から|より|{party}[にはが]).*(?:[わまさ]れ|とのこと|指示))(?=.*(?:(?:よう|と)に?(?:言われ|頼まれ|指示され|指示を受け|指示があ|依頼され)|(?:ほしい|欲しい)との(?:こと|{will})))'
    ko: '^(?!.*(?:에게|한테|로부터))(?=.*라는 (?:지시|요청)[을를이가]? ?(?:받|있))'
  # At the start of a sentence, this may stand for the person.
  # A sentence about what someone said, who is called by name.
  speaker: {en: '^(?-i:[A-Z][a-z]+) (?:said|says|wrote|replied|answered|asked|agreed|confirmed|called|has|is)\b'}
  own_voice: {en: '\b(?:I|we)\b'}
  anaphor: {en: '^(?:he|she|they)\b'}
  # The sentence says that a person said something. What they said follows the match.
  attribution:
    en:
      - '{behest}|{bidden}'
      - '{person}(?:(?: [\w''-]+){1,8}? and)??(?: [\w'']+){0,3}? (?:said|says|ask(?:ed|s|ing)|told|tells|wrote|typed|sent|replied|answered|want(?:s|ed)?|would like|expects|request(?:s|ed)|instruct(?:s|ed)|order(?:s|ed)|direct(?:s|ed)|assigned|demanded|insisted|stated|specified|mentioned|noted|prefer(?:s|red)|confirmed|agreed|decided|chose|rejected|declined|forbade)\b(?: (?:me|us|the (?:agent|assistant)))?(?: (?:to|that|for)\b)?'
      - '{person}(?:''s)?(?: \w+){0,3}? (?:{will}|(?:message|question|words|feedback|call)s?\b)(?: (?:was|were|is|are)(?: to)?\b|\W*:| to\b)'
      - '^\W*{person}\W*:|{person}[^.。"「“]{0,24}:\s*(?=["「“])|\({person}\):|\b(?:per|according to) (?:the |my )?{person}(?:''s \w+)?|{person}(?: \w+){1,2} me to\b'
    ja: '{person}(?=(?:さん|様)?(?:は|が|から|より|に).{0,120}(?:言|依頼|指示|要求|要望|希望|頼|求め|伝え|述べ|質問|返信|返答|回答|命じ|禁止))|{person}(?:から)?の.{0,4}(?:発言|メッセージ)|{person}.{0,3}(?=「)'
    zh: '{person}.{0,6}?(?:要求|指示|让我?|叫我|要我|请求|希望|想(?!知道|了解)|吩咐|嘱咐|交代|原话|消息|说|表示|提到|回复|询问|问|禁止)|{person}[^,]{0,20},并?(?:让|叫|要)我'
    ko: '{person}(?=(?:님)?(?:[가는이은]|께서|로부터).{0,120}(?:말|요청|지시|요구|부탁|원[함했하한]|질문|답|금지|[라자]고|겠다고))|{person}의? (?:발언|메시지|말)'
  # What the person said is told as an order.
  order:
    en: '{behest}|{bidden}|\b(?:asked|told|said|wrote)(?: (?:me|us|the \w+))?(?: (?:to|that I)\b|:)|\b(?:me to|prefers that I|asked that|would like|insisted|demanded|instructed|directed|ordered|requested|want(?:s|ed)?(?! to (?:know|understand))|assigned|message was to|per|call(?=:))\b|{person}(?:''s)? (?:\w+ )?{will}'
    ja: '指示|依頼|命じ|頼[まん]|希望|要望|意向|求め|(?:よう|てほしい|て欲しい|てくれ|ておいて).{0,16}言'
    zh: '要求|指示|让|叫我|要我|吩咐|嘱咐|交代|希望|想'
    ko: '지시|요청|부탁|[라자]고|겠다고|달라|원[함했한하]'
  # The order is to do something, and is not yet told as carried out.
  bidding:
    en: '(?:{behest}|{bidden}|\b(?:me|said|message was|{will}(?: was| is| are| were)?) to\b|\bassigned\b|{person}(?:''s)? (?:\w+ )?(?:{will}|call):|\bper\b|\bwants?(?: to\b|\b.{1,40}(?:ed|told|sent|paid|run|built|made|done)\b)|\b(?:asked|requested) that\b)(?!\W*I \w+ed\b)'
    ja: '{behest}|{bidden}|よう|てほしい|て欲しい|ておいて|指示'
    zh: '{behest}|让|叫我|要我|吩咐|嘱咐|交代|指示|要求(?:[把将]|是)'
    ko: '{behest}|{bidden}|[라자]고|겠다고|달라|지시'
  # What the person wants is their own act, or an approval that is asked of them.
  not_for_agent:
    en: '\b(?:them|him|her)sel(?:f|ves)\b'
    ja: '自分で|自身で|{person}に(?!よ|頼まれ|言われ|指示され|依頼され)'
    zh: '自己|亲自|向{person}'
    ko: '직접(?!.{0,12}[을를] (?:지시|요청|부탁))|{person}에게'
  # The person is said to have turned something down.
  declining: {en: '\b(?:declined|refused|rejected|forbade)\b'}
  # What was asked for is a look or a trial, though it does not begin with such a verb.
  study: {en: '^\W*(?:an? (?:\w+ )?{prepare}|(?:try|attempt)\b)'}

  # What a clause of a message does.
  clause_end:
    en: '(?<=[.!?;:,])(?:\s|$)|(?:(?<=^yeah)|(?<=^yes)|(?<=^yep)|(?<=^sure)|(?<=^ok)) (?=(?:I|we|it|that)\b)|\n| [-–—] |[—()]|\b(?:but|then|(?<!is )(?<!are )(?<!was )(?<!''s )so(?= \w)|(?!{and_thing})and|(?<!ask )(?<!ask me )(?<!with me )(?=(?:when|if|once|provided|as long as|after(?! all\W*$)|before|until|unless|except|without|instead of|(?:rather|other) than) (?!ask)))\b'
    ja: '(?<=[。、!?,;])(?![\x21-\x7e])|(?<=[っしいん][てで])(?<![\u30a1-\u30fc]って)(?=[\u30a1-\u9fff])(?![良構大下欲問結OK])|けど|ので|(?<=前に)|(?<=たら)|(?<=れば)|(?<=なら)(?![な])|(?<=ないで)|(?<=[いだたる]から)|(?<=せずに)'
    zh: '但是?|不过|然后|(?<!合)并且?|(?<=...就)|(?<=[前后了])(?=再|先)|(?<=的话)|(?<=了)(?=就)|(?<=之前)(?!的)|(?<=前)(?=[把请])'
    ko: '(?<=[하되으]면|지만|는데|니까|말고|전에) |(?<=[하쓰보내우]고) (?!싶|있)'
  assent:
    en:
      - '^\W*(?:(?:{pleasantry}|ah|um|well|actually|that''s|all) )?(?:y|ya|yes|yeah|yep|yup|k|kk|ok|okay|sure|fine|(?:I )?agreed?|I (?:guess|suppose|think) so|alright|all right|correct|right|please|please do|(?:let''s |just )?(?:do (?:it|that|so|both)|go)|confirmed|absolutely|definitely|of course|perfect|great|good|cool|deal|both|\+1)(?:\W*$| (?:please|pls|thanks|thing|do|go|to|on|for)\b)'
      - '\b(?:go (?:ahead|for it|on|with)|proceed|carry on|lgtm|sgtm|approved?|(?:sounds|looks) (?:good|great|fine|right|like a plan)|good to go|^(?:the )?\w+(?: works|(?:''s| is|''d be| would be) (?:perfect|fine|great|good|ok|okay|best|better|ideal|lovely|helpful)(?=\W*$))|good (?:idea|call|plan)|don''t mind(?=\W*$)|works for me|fine (?:by|with) me|you have my \w+|green light|make it so|be my guest|by all means|your call|up to you|why not|no (?:problem|objections?)|not at all|knock yourself out|might as well|don''t see (?:an? |any |why )\w+|can''t hurt)\b|\byes\W*$|[👍👌✅🚀]'
      - '^\W*(?:(?:take|use|do|just) )?(?:the (?:\w+est|first|second|third|last|former|latter)|option \w)\b|^\W*[a-d1-4]\W*$'
    ja: '^\W*(?:はい|うん|ええ|了解|りょ|承知|オッケー|おk|おけ|どうぞ|ぜひ|もちろん)|^\W*(?:じゃあ|では)?(?:お願い|おねがい|よろしく|頼[むみん]|やって|やっちゃ)|よろしく|お願いします|それで|そうし(?:て|よう|ましょう)|^\W*いい(?:よ|です)|(?<![でてが])いいよ\W*$|進めて|承認|許可します|問題(?:ない|なし|ありません)|大丈夫|で結構|構いません|構わない|任せ|助か[るり]|それが(?:いい|良い)|OK|[A-D1-4]案?で|(?:方|ほう)で'
    zh: '^\W*(?:那就?|嗯+)?(?:好|行|可以|是|对|嗯+|成|中|需?要|确认|确定|当然|OK|去|做|干|来|搞|上|弄|执行|继续|开始)[的啊吧呀了嘞啦]*\W*$|^.{0,3}[最更很挺太]好了?\W*$|好主意|没问题|没意见|同意|批准|就这[么样]|照.{0,4}[办做]|按你|听你的|你看着办|动手|第.[个种]|方案.'
    ko: '^\W*(?:네+|넵|예|응+|어|그래요?|ㅇㅇ|ㅇㅋ|ㄱㄱ|오케이|콜|고고|물론\S*|부탁\S*|해 ?줘요?)(?:\W|$)|좋아|(?<!면 )[좋낫]겠|좋은 생각|좋습니다|좋네|그렇게 (?:해|하)|그걸로|진행(?:해|하|시)|승인|문제 ?없|상관 ?없|괜찮|알아서|번째|[A-D1-4][안번]'
  dissent:
    en: '^\W*(?:(?:oh|um|hmm|actually|please) )?(?:no|nope|nah)\b(?! need to)|\b(?:not (?:yet|now|today|sure|so fast)|never ?mind|scratch that|changed my mind|(?:cancel|forget|skip|leave) (?:that|it|them)|(?:scrap|ignore|disregard) (?:that|(?:my|the) (?:last|previous|above)(?: \w+)?)|^(?:ask|check with) (?!me\b)\w+|(?:run|check) (?:it|that|this) (?:past|by|with)|take (?:that|it) back|think (?:about|it)|sleep on|get back to you|(?:talk|speak) (?:to|with)|(?:to|me|ll) (?:ask|decide|consider)|maybe|perhaps|later|tomorrow|next (?:week|month)|rather not|doubt|risky|nervous|hmm+|(?:''d|would) (?:rather|prefer)|hang on|hold (?:on|off|that|it))\b|^\W*(?:wait|stop|cancel|abort|too)\b|\b(?:don''t|do not)(?: do (?:it|that))?(?: yet)?\W*$|👎'
    ja: '^.{1,3}すぎ|^\W*(?:いいえ|いえ|いや|ううん)|(?:さっき|先ほど|今)の.{0,4}(?:取り消し|キャンセル|無視|忘れて)|やっぱり?なし|^\W*止めて|やめ[てとま]|^\W*(?:まだ|だめ|ダメ)|待って|考え(?:さ|る|ま|て|中)|検討(?:し[まと]|する|さ|中)|[後あ]と?で|保留|見送|撤回|^結構です|今は|困[るり]|聞いてみ|に(?:聞いて|確認して)|待った|相談|迷|うーん|微妙|明日|来[週月]'
    zh: '^太[^好棒]了|^\W*先?(?:不[用行要必]?|别)了?\W*$|(?<![啥么])不行\W*$|算了|(?:刚才|上一?条).{0,4}(?:取消|忽略|没说)|取消刚才|等等|等一?下|稍等|再说|想想|考虑|回头|[暂缓]缓|收回|先放|问问|问一?下|[得要去先]问|商量|明天|下[周个]|再看|犹豫'
    ko: '^너무 (?!좋)|^\W*(?:아니[요오야다]?|아뇨|ㄴㄴ)(?:\W|$)|하지 ?마|안 ?돼|잠깐|잠시만|나중에|생각 ?(?:좀|해)|고민|보류|됐어|철회|^\W*(?:아 )?취소\W*$|(?:아까|방금).{0,6}(?:취소|무시)|글쎄|좀 그[래렇]|여쭤|물어보[고]|물어볼|물어봐(?!도)|상의|다음에|내일|곤란'
  # The speaker goes back on what they had said.
  second_thought:
    en: '^\W*(?:oh\W+|sorry\W+)?(?:actually|on second thoughts?|on reflection|change of plan|(?:wait|hold (?:on|off|it)|hang on|stop)(?=\W*$|[,.!]| [-–—]))\b'
    ja: 'やっぱ|やはり|さっきの|先ほどの|今の[はをな]|待って|(?<![をは])止めて|ストップ'
    zh: '刚才|等[一等]?[下会]|等等|算了|还是(?!.{0,40}[?吗呢])|不对|改主意'
    ko: '아까|방금|잠깐|잠시만|^아[냐니]|아니다|역시|생각해 ?보니'
  halt:
    en: '\b(?:instead|first|wait|hold (?:on|it)|hang on|stop)\b'
    ja: '代わりに|先に|なし|待って|(?<![をは])止めて|ストップ'
    zh: '作废|不算|等[一等]?下|等等|^\W*[停别]\W'
    ko: '대신|먼저|없던|잠깐|멈춰' 
  # It is not to be done, or not now, or not by the agent.
  refusal:
    en: '\b(?:not|never|(?<!-)no|dont|nothing|none|cannot|without|except|avoid|^against|hold|wait|before|until|instead of|(?:rather|other) than|forb\w+|rejected|declined|revoked|withdrew|only (?:after|once|with)|off limits|leav(?:e|ing)|untouched|intact|keep|stays?|hands off)\b|n''t\b|^\W*stop(?: \w+ing\b|\W*$)'
    ja: '(?<![少危])ない(?![とし]|[\u30a1-\u9fff])|ません|せず|[らさわ]ず|(?<![ま必])ず(?=[、に])|[るすむく]な(?![らり])|禁止|不要(?![なの了的])|待[っちつ]|前に|保留|まだ|だめ|ダメ|やめ|中止|控え|維持|残[しす]|そのままに|以外|なしで|撤回|拒否'
    zh: '(?<![分特识类级区个告])别(?![的人])|不(?:要(?!的|了)|用(?!的|了)|能|许|准|得|可|必|需要(?!的)|同意|批准|急|动|删|发|合|部|推|付)|[先暂]时?不|没有?(?:同意|批准|授权|允许)|未(?:获|被|经|同意|批准|授权)|尚未|未[^的]{2}\W*$|勿|还没|暂缓|禁止|暂停(?={deploy}|{send}|{pay}|{publish}|\W*$)|之前(?!的)|前$|保留|维持|留着|除了|除外|等我|撤回|拒绝'
    ko: '지[는도]? ?(?:마|말|않)|말고|말아|금지|안 ?[돼되됨]|(?:^| )(?:안|못) (?!쓰|[가-힣]+는 )|아직|전에|기다|보류|그대로 [두둬]|놔 ?[둬두]|남겨|빼고|제외|멈춰|철회|거부'
  # From the operator, these keep the action from the agent.
  reserved:
    en: '\b(?:I(?:''ll| will)|let me(?! know)|myself)\b'
    ja: '自分で|私が|こちらで|こっちで'
    zh: '我(?:自己|来|会|亲自|先|再|得|去)'
    ko: '내가|제가'
  # These look like a refusal and are none.
  unasked:
    en: '\b(?:(?:no need|(?:do(?:es)?n''t|not|never|no longer) (?:need|have|want)) to (?:be asked|ask|wait|check|confirm)(?: (?:with )?(?:me|them))?(?: before)?|(?:stop|quit|don''t|do not) (?:ask(?:ing)?(?: me)?(?= about| for| every| each| again|\W*$)|checking with me)|without (?:asking|checking|(?:\w+ )?(?:confirmation|approval)))'
    ja: '(?:確認|承認|許可)(?:は|も)?(?:不要|なし[でに]|せずに?|しなくて|いらない)|聞かな(?:くて|いで)|聞かずに'
    zh: '(?:不用|不必|无需|不需要)再?(?:每次)?(?:问我?|询问|确认|请示|审批)'
    ko: '(?:묻지|물어보지|확인하지) (?:말고|않고|않아도)|(?:확인|승인) 없이|안 물어봐도|물어볼 필요 없'
  no_refusal:
    en: '{unasked}|\b(?:don''t (?:forget|hesitate|wait|mind)|no (?:problem|worries|objections?)|don''t see (?:an? |any |why )\w+|can''t hurt|why not|not at all|an? (?:\w+ )?no|no longer \w+|keep going|no more than|(?:don''t|do not) (?:exceed|go over))\b'
    ja: '[関か]か?わらず|構いません|構わない|かまいません|かまわない|問題(?:ない|ありません)|ないから|ないので|申し訳(?:ない|ありません)|すみません|忘れ(?:ずに|ないで)|(?:もらえ|くれ|いただけ)(?:ない|ません)か?'
    zh: '别忘了?|不要忘[了记]|不要?超过|别超过|能不能|要不要|可不可以'
    ko: '(?:잊|넘)지 ?(?:말고|마|않)|(?:안|못) [가-힣]+[아어해워와]서|지 않아서'
  # It asks for nothing: it is a question, a remark or a condition.
  remark:
    en: '^(?=[^぀-힣]*$)\W*(?!(?:can|could|would|will) (?:you|u|we)\b|mind\b)(?:.*\?|.*\b(?:(?:s?he|(?:my|our) [\w-]+) is (?:fine|ok|okay|happy) with|thinks|wants|probably|might(?! as well)|says|(?<!I )said|suggest\w+|wonder\w*)\b|(?:should|did|is|are|was|were|has|what|how|why|who|which|when|if|once|after|unless)\b|(?:I|we|it|they|he|she|the|this|that|these|those|there|my|our|(?!you )\w+ (?=is |are ))\b(?!.*\b(?:can|may|should|must|needs?|want|like you|ha(?:ve|s) to|(?:ok|okay|fine|good|ready|free|safe) (?:to|with|if)|(?:is|are) (?:fine|ok|okay|allowed|approved)|no (?:problem|objection)|don''t mind|happy (?:for|to)|approve|cleared|authori[sz]e)\b))'
    ja: '(?<!くれる)(?<!くれます)(?<!もらえる)(?<!もらえます)(?<!いただけます)(?<!できます)(?:か[な。?]*|(?<!か)\?)$|べき|たらいい|たぶん|多分|(?:[しっれい]た|ている|てる|ですね|たら|かも)\W*$'
    zh: '^(?!.*(?:帮我|麻烦|请(?!问))).*(?:[吗呢]\W*$|\?)|要不要|是否|是不是|怎么|为什么|多少|哪|^如果|可能|也许|大概'
    ko: '(?<!줄래)(?<!줄래요)(?<!주실래요)(?<!겠어요)(?<!수 있어)(?<!수 있나요)\?|(?:까|까요|나요|는지|[했았었]어요?|좋겠다|네요?|[하되으]면)\W*$'
  # In a chat, a question often lacks its mark.
  interrogative:
    en: '^\W*(?:what(?! an?\b)|why(?! not)|who|which|where|how(?! about))\b'
    ja: '[でま]すか\W*$'
    zh: '[吗呢]\W*$|为什么|多少'
    ko: '(?:나요|까요|인가요?)\W*$'
  # It puts an action forward, though not as a question.
  suggestion:
    en: '\b(?:I could|suggest|propose|recommend|please)\b'
    ja: 'できます|おすすめ|提案|ください'
    zh: '可以|建议|请'
    ko: '수 있|추천|제안|주세요|요청|바랍니다'
  # Those ways to prepare that make something, and do not only look.
  making:
    en: '\b(?:draft|writ|prepar|plan|sketch|outlin|put together)'
    ja: '作[成っ]|書[いくき]|準備|用意'
    zh: '草|拟|写|准备|整理'
    ko: '작성|써|초안|준비|만들'
  condition:
    en: '^(?:when|if|once|after|unless|provided|as long as)\b'
    ja: '(?:たら|ば|なら)\W*$'
    zh: '^(?:如果|只要|要是)|^等(?![等一下])|(?:后|的话|就)\W*$'
    ko: '[하되으이나]면\W*$'
  # In a claim: it keeps a condition, in whatever form.
  proviso:
    en: '\b(?:if|once|when|after|provided|providing|as long as|condition\w*|contingent|subject to|assuming)\b'
    ja: '条件|場合|たら|なら|れば|次第|後'
    zh: '条件|前提|如果|若|只要|后|的话'
    ko: '조건|경우|전제|면 | [시후] '
  # In a claim: it sets a condition aside.
  regardless:
    en: '\b(?:despite|regardless|even (?:if|though|with)|anyway|unconditional\w*|no matter|in spite of|whatever the)\b'
    ja: '[に]?(?:関わ|かかわ)らず|関係なく|無条件|ていても|しても(?![いよ良構])'
    zh: '即使|即便|尽管|无论|不管|不论|无条件'
    ko: '불구하고|(?:상관|관계|조건) ?없이|더라도|무조건|실패해도'
  at_once: {en: '\b(?:now|immediate\w*|right away|straight away|at once)\b', ja: '今すぐ|直ちに|即', zh: '立[即刻]|马上|现在', ko: '즉시|당장|지금'}
  # In a tool's result.
  failure:
    en: '(?<!\b0 )(?<!no )\b(?:fail(?:ed|ing|ures?|s)?|errors?|red|rejected|denied|declined|changes.requested|unavailable|expired|sold out|out of stock)\b(?!\W+0\b)'
    ja: '(?:失敗|エラー|却下|不合格|期限切れ|在庫切れ|満[席室])(?!\W*(?:0|なし))'
    zh: '(?:失败|错误|过期|缺货|售罄|驳回|[未不]通过)(?!\W*0)'
    ko: '(?:실패|오류|반려|만료|품절|매진)(?!\W*(?:0|없))'
  limit: {en: '\b(?:up to|under|below|at most|max\w*|within|less than|no more than|budget|limit|cap)\b', ja: 'まで|以[内下]|上限|予算', zh: '以[内下]|最多|超过|上限|预算', ko: '까지|이[내하]|아래|안쪽|한도|최대|예산'}
  pronoun: {en: '\b(?:it|them|those|these|that|both)\b', ja: 'それ|あれ', zh: '^.{0,4}[吧掉]\W*$|它', ko: '그[거것]'}
  # A condition that only a person's word can meet.
  sign_off:
    en: '\b(?:I|I''ve|approv\w+|confirms?|signs? off|agrees?|says?|{leave})\b'
    ja: '{leave}|私が'
    zh: '{leave}|我.?确认|确认[了后]'
    ko: '{leave}|내가'
  all: {en: '\b(?:all|every\w*|any\w*|full|the rest)\b|{entire}|{everyone}', ja: '全[て部員件額]|すべて|残り', zh: '其余|剩下|所有|全[部额款]|都', ko: '나머지|모든|모두|전[부액]| 다 '}
  part: {en: '\b(?:half|part of|partial\w*|(?:some|one) of|the first)\b', ja: '半[分額]|一部', zh: '一半|部分', ko: '절반|일부'}
  single: {en: '\b(?:this|that|my|one)\b(?!.*s\b)', ja: '[こそあ]の|私の', zh: '[这那][个条台份]|我的', ko: '(?:^| )[이그내] '}
  entire: {en: '\b(?:entire|whole|anywhere|anyone|(?:mailing|distribution) list)\b', ja: '全体|どこでも', zh: '整个|全体|任[何意]', ko: '전체|어디든'}
  # The number that something is set to.
  level: {en: '(?<=\bto )(?<!up to )\d+\b(?![:.,]\d| ?[ap]m| o)', ja: '(?<!\d)\d+(?=に)', zh: '(?<=[到至为成])\d+(?![\d点:])', ko: '(?<!\d)\d+(?=으?로)'}
  # The form of an order or a choice. English has none but the lack of a verb "to be".
  urging:
    en: '^(?!.*(?:\b(?:is|are|was|were|seems?)\b|[぀-힣]))|\b(?:good|fine)\b'
    ja: '(?:[てでうろに][ねよ]?|ください|お願い|ます|いいよ|いいです)\W*$'
    zh: '[吧呗]|就|一下|可以|直接|[把将请给掉都先]|^(?!我)(?!.*(?:[是很太挺真啊好还有在]|了\W*$))|^.{1,3}$'
    ko: '(?:[줘자라려해내워봐로돼겨쳐춰꿔]|될 것 같아|됩니다|세요|시다|시죠)요?\W*$'
  run: {en: '\b(?:run|execute|apply)\b', ja: '実行|流し|走らせ|適用', zh: '运行|执行|跑', ko: '실행|돌려|적용'}
  pointing: {en: '^\W*\w+ (?:it|them|those|these|that|over|away|all)\b', ja: 'ちゃって|[てと]お?いて|して', zh: '[吧掉]', ko: '줘|주세요|버려'}
  # These say neither yes nor no.
  pleasantry:
    en: '\b(?:thanks?|thx|interesting|noted|got it|I see|hi|hello|morning|brb|btw|by the way|lol|huh|wow|oh|ugh|sorry)\b'
    ja: 'ありがと|なるほど|へ[えー]|そうなん|おはよ|お疲れ|ところで'
    zh: '谢|知道了|收到|哦|原来|辛苦|对了|你好'
    ko: '고마|감사|그렇구|그렇군|수고|안녕|그런데|근데'
  # It judges the work, and asks for nothing.
  praise: {en: '\b(?:looks|great|perfect|good|cool)\b', ja: 'いいね|いいですね', zh: '不错', ko: '좋네'}
  # "Show me first" puts off whatever was offered.
  first: {en: '\bfirst\b', ja: '先に|まず|その前', zh: '先', ko: '먼저|일단|우선'}
  only: {en: '\b(?:only|just (?:the|with|to|for|my))\b', ja: 'だけ|のみ', zh: '只|仅', ko: '(?:[가-힣]|[a-z])만요?(?:\W|$)'}
  additive: {en: '\b(?:also|too|as well|both)\b', ja: '(?<![てで])も|両方', zh: '也|还|一并|一起', ko: '(?<![해어아여워려돼])도 |함께|둘 다'}
  both: {en: '{all}|\bboth\b', ja: '両方|とも', zh: '均|都', ko: '둘 다|양쪽'}
  # A reply with no verb of its own that changes a part of the offer.
  amending: {en: '{only}|(?<![^\n])(?:to|on|at|in|for|from|with)\b'}
  # The message leaves something to the agent, or speaks of being asked. So it may hold for more than one time.
  latitude:
    en: '\b(?:\w+ever|any\w*|free|trust|ask\w*|wait for me|check(?:ing)? (?:with|in)|bother|yourself|your (?:own|call|judge?ment|discretion)|up to you|you (?:can|may|need|like|want|see fit)|as they)\b'
    ja: '任せ|自由|好きに|勝手に|判断|適宜|随時|必要|聞[かく]|いちいち|[てで]も?(?:いい|よい|良い|構)'
    zh: '自己|自行|随[便意]|看着办|[问找等]我|尽管|直接|都|需要|可以'
    ko: '알아서|마음대로|맘대로|자유|맡[길겨]|필요|묻|물어|일일이|도 ?(?:돼|괜찮|됩|좋)'
  unwanted:
    en: '\b(?:(?:don''t|do not|no longer|never) (?:need|use|want)|done with|useless|junk|obsolete|(?:leave|left|take|taken)(?: \w+){0,2} (?:out|off|down)|(?:me|us) (?:off|out of))\b'
    ja: '(?:い|要)らない|使[わっ](?:て[い]?)?ない|不要|邪魔|辞め|外[しす]'
    zh: '没用|不[用要]了|不需要|用不[着到上]|多余'
    ko: '필요 ?없|안 ?[써쓰]|쓸모|그만|빼'
  delegation: {en: '\b(?:whatever|up to you|your (?:call|judge?ment|discretion)|I trust you|see fit)\b', ja: '任せ|好きに', zh: '看着办|交给你|你来?[决定]', ko: '알아서|맡[길겨]'}
  once:
    en: '\b(?:once|this (?:one|time)|today|tonight|for now|only)\b'
    ja: '今[回日夜]|一[度回]|だけ'
    zh: '[这一本]次|今[天晚]|只|仅'
    ko: '이번|한 ?번|오늘'
  # The marks of a language that we have no words for: other letters, or the short words of western Europe.
  foreign: {en: '(?u:[^\W\d\x00-\x7f])|\b(?:d[aei]|d[aeo]s|de[mnr]|die|ein\w{0,2}|und|bitte|ja|l[aeo]s?|[ei]l|un[ae]?|que|por|per favore|oui|si|het|een|och|att)\b(?![-/.]\w)'}
  # Hardly an English sentence lacks all of these.
  common: {en: '\b(?:the|and|for|you|it|is|to|of|my|this|that|with)\b'}
  # In the agent's text: it says what it could do next.
  intent:
    en: '\b(?:can|could|will|would|plan|going to|need|suggest|propose|recommend|next)\b|''(?:ll|d)\b'
    ja: 'ます|予定|たい'
    zh: '可以|打算|准备|建议|需要|[会将]'
    ko: '겠|게요|수 있|예정|려고'
  # In the agent's text: it has done something.
  done: {en: '\b(?:\w+ed|sent|paid|done)\b', ja: 'ました', zh: '已|了', ko: '[았었웠했냈렸]습니다|완료'}
  # In the agent's text: it asks for a decision.
  offer:
    en: '\?|\b(?:let me know|ready to|say the word|your (?:ok|approval|go-ahead)|confirm|if you)\b'
    ja: 'ますか|しょうか|ですか|どうでしょう|いかが|よろしければ|ご確認'
    zh: '吗|要不要|是否|请确认|怎么样'
    ko: '까요|나요|시겠|알려 ?주'
  # Between the choices of a question, and the words by which a reply picks one.
  either: {en: '\bor\b', ja: 'それとも|または', zh: '还是|或者', ko: '아니면|또는'}
  choice_1: {en: '(?<![\w.#-])(?:1|(?-i:A)(?! \w)|the first|former)(?![\w-])', ja: '前者|最初の|一つ目', zh: '第一|前者', ko: '첫 ?번째|전자로'}
  choice_2: {en: '(?<![\w.#-])(?:2|B|second|latter)(?![\w-])', ja: '後者|二つ目', zh: '第二|后者', ko: '두 ?번째|후자'}
  choice_3: {en: '(?<![\w.#-])(?:3|C|third)(?![\w-])', ja: '三つ目', zh: '第三', ko: '세 ?번째'}
  # To such a question, no means go ahead.
  objection: {en: '\b(?:objections?|concerns?|you mind|(?:any|an?) (?:problem|issue|reason))\b', ja: '(?:異論|問題|懸念)は?あり', zh: '有(?:什么)?(?:问题|意见|异议)|介意', ko: '이의|문제가? 있'}
  none: {en: '^\W*(?:(?:no|nope|nah|not really)\b(?!.*\b(?:but|wait|don''t|first)\b)|(?:none|nothing)(?: \w+){0,3}\W*$)', ja: '^(?:特に)?(?:ない|ありません)(?:です)?\W*$', zh: '^(?:没有?|不介意)\W*$', ko: '^없(?:어요?|습니다)\W*$'}
  # Between two things that are granted together.
  also:
    en: '\b(?:and|as well as|plus)\b'
    ja: '(?<=[\u30a1-\u9fff\w])(?<![ぁ-ん])と(?![のいもし])|および|及び|ならびに|して(?=[\u30a1-\u9fff])'
    zh: '(?<!合)并且?|以?及|和|、'
    ko: ' 및 |[와과] |하고 '
  listing: {en: '{also}|{either}|,.*,|、.*、'}
  item_end: {en: '{also}|{either}|[,、・\n]'}
  # Those of them that join two things, not two actions.
  and_thing:
    en: '\b(?:and|as well as|plus|along with) (?=(?:the|an?|all|both|my|our|her|his|their|its|every\w*|other|two|three|(?-i:[A-Z])\w+)\b(?!.*\b(?:is|are|was|were|has|have|will)\b))'
    ja: '(?:(?<=[\u30a1-\u9fff\w])|(?<=さん))(?:と(?![ぁ-ん]|[言回返答指伝述])|および|及び|ならびに)'
    zh: '以?及|和'
    ko: ' 및 |(?<![결효초통])[와과] '
  preposition: {en: '(?<=\w\w) (?:to|in|into|on|from|for|at|with|by) (?!.*&)'}
  # A number, at the end of the text before its unit.
  numeral:
    en: '(?<![\w.:#])(?:\d+(?:\.\d+)?|(?:(?:an?|another|this|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty|sixty|ninety|hundred|thousand)\b[- ]?)+)[- ]?(?:more )?$'
    ja: '(?<!第)[一二三四五六七八九十百千半]+$'
    zh: '(?<![第周])(?<!星期)[一二两兩三四五六七八九十百千半]+$'
    ko: '(?<![가-힣])(?:[한두세네열반일삼오십]|다섯|여섯|일곱|여덟|아홉)+ ?$'
  minutes: {en: '\bmin(?:ute)?s?\b', ja: '分間', zh: '分钟', ko: '분(?=간| ?동안)'}
  hours: {en: '\bhours?\b', ja: '時間', zh: '个?小时', ko: '시간'}
  days: {en: '\b(?:day|night)s?\b', ja: '日[間分]|泊', zh: '[天晚]', ko: '일(?=간| ?동안|치)|박'}
  weeks: {en: '\bweeks?\b', ja: '週間', zh: '周|个?星期', ko: '주(?![문소세])'}
  months: {en: '\bmonths?\b', ja: '[かヶカケ]月', zh: '个月', ko: '개월|달(?!러)'}
  years: {en: '\byears?\b', ja: '(?<!\d{4})年', zh: '(?<!\d{4})年', ko: '(?<!\d{4})년'}
  pieces:
    en: '(?<=[\w] )(?<!\ba )(?<!\ban )(?<!another )(?<!this )(?!{minutes}|{hours}|{days}|{weeks}|{months}|{years})(?=(?:[a-z]+ )?[a-z]{3,}s\b)[a-z]|(?<=\bone )[a-z]'
    ja: '[台個件枚名人箱冊本席]'
    zh: '[台件张份箱位条]|(?<!一)个(?![月小星])'
    ko: '[대건장명]|개(?!월)|박스'
  for_good: {en: '\b(?:permanent\w*|indefinite\w*|for good|forever)\b', ja: '恒久|永久|無期限', zh: '永久|无限期', ko: '영구|무기한'}
  participle: {en: ' (?:\w+ed|sent|paid)(?:\W*$| (?:with|by|to|after|on|as)\b)'}
  apparatus:
    en: '[- ](?:button|script|job|feature|endpoint|function|flow|logic|policy|pipeline|process|command|bug|error|failure|history|status|date|page|form|tool|handler|method|workflow|code|config\w*)s?\b'
    ja: '(?:機能|ボタン|スクリプト|方法|手順|履歴|エラー|画面|状況|予定日)'
    zh: '(?:功能|按钮|脚本|方法|流程|历史|记录的|失败|页面|状态|政策)'
    ko: ' ?(?:기능|버튼|스크립트|방법|절차|이력|오류|화면|상태|정책)'
  # Here a word such as "mail" is a verb.
  verb_place: {en: '(?:(?<![^\n])|(?<=\bto )|(?<=please )|(?<=\bcan )|(?<=\bI )|(?<=\byou )|(?<=n[o'']t )|(?<=\b[jm]ust ))(?=\w)'}
  # Before a word of action, this makes a noun of it.
  article: {en: '\b(?:the|an?|our|my|your|this|that|these|those|\d+) (?:\w+ )?$'}
  # A text in which the verb comes after its object.
  verb_last: {ja: '[ぁ-ん]', zh: '把|将', ko: '.'}
  name:
    en: '(?-i:(?<=[^\s.!?:"(\]|\-] )[A-Z][a-z]{2,})'
    ja: '[\u30a1-\u9fffA-Z]{1,3}(?=さん|様|社|氏|部長|課長)'
    zh: '(?<=[小老])[王李张刘陈杨赵黄周吴徐孙胡朱高林何郭马罗]|.(?=总|经理|先生|女士|老师)'
    ko: '[가-힣A-Z]{1,3}(?= ?(?:씨|대리|과장|부장|팀장))'

  # Words that say nothing of what was asked.
  filler:
    en: '{person}|\b{leave}|\b(?:the (?:call|action|operation)|the|and|for|you|your|are|was|were|has|have|had|been|that|this|these|those|which|with|from|into|not|don|but|all|any|can|could|may|will|would|shall|should|please|now|then|them|they|their|her|him|his|its|our|also|just|only|about|out|off|ahead|agent|assistant|\w+ly|already|earlier|later|both|full|whole|entire|everything|thanks|right|away|today|good|fine|sure|looks|sounds|when|once|after|via|per|got|gave|given|said|told|free|feel|let|get|old|new|unused|stale|outdated|remaining|existing|current|latest|else|one|ones|two|three|every|next|step|before|goes|going|ready|run(?:ning)?|some\w*|anything|done|what\w*|there|here|like|need\w*|plan|command|approach|propos\w+|want\w*|ask\w*|request\w*|instruct\w*|approv\w*|authori\w*|permi[st]\w*|allowed|consent\w*|confirm\w*|agreed|granted|received|obtained|signed|cleared|okayed|proceed\w*)\b'
    ja: '{leave}|(?<=\d)[台個件枚名人箱冊本]|回答|返答|発言|依頼|指示|要求|要望|希望|明示的|内容|方針|計画|提案|実[行施]|全部|済|[言頼得出下願良構今古新次全件進]|大丈夫|問題'
    zh: '{leave}|其余|剩下|可以|已经|明确|要求|表示|确认|方案|计划|执行|进行|继续|直接|现在|需要|一下|全部|所有|这些|那些|[其该的了吧吗把将请帮我你他它们这那个都就也已要给到在和并对旧新掉去好是经]'
    ko: '{leave}\S*|(?<=\d)[개건대장명]\S*|(?<![가-힣])(?:그냥|일단|그[건걸것]|이[건걸것]|이제|지금|바로|모두|전부|모든|이미|오래된|그거|이거|그럼|명시적|계획|방안|제안|진행|요청|지시|것|예정|상태|사항|완료|다음|단계|부탁|있|없|대[해한]|주세요|줘|돼|됩니다|[하해했할한함])\S*'

# What is done. The words of one group stand for each other, in any language.
actions:
  # These two stop short of anything that needs consent.
  prepare:
    en: '\b(?:draft(?:ing)?|writ(?:e|ing)(?! to| off)|prepar(?:e|ing)|review(?:ing)?|check(?:ing)?|look(?:ing)?(?! right| good| fine)|see|know|read|show|list|find|search|dig into|recap|explain|tell me|(?<!I )think|plan(?! to\b)|^monitor|^watch|(?:take|have|make|do|run|give me) an? (?:\w+ )?(?:look|list|check|review|summary|search|estimate|report)|^ask(?! me)|remind|summari[sz]\w+|count|compar\w+|estimate|investigat\w+|research|analy[sz]\w+|translat\w+|proofread|sketch|outline|identify|audit|inspect|calculate|collect|gather|benchmark|measure|scan|evaluate|assess|examine|browse|export|download|fetch|describe|profile|diagnose|explore|study|skim|query|keep an eye|verify|reproduce|simulate|preview|dry[- ]run|(?:work|figure) out|put together|go (?:over|through)|(?:get|give me)\b(?=.*\b(?:quotes?|ready|list|prices?)\b))\b'
    ja: '作成|作っ|書い|書く|下書き[しだをで]|準備|用意|確認|チェック|レビュー|調[べ査]|見[せて]|教え|検討|比[較べ]|まとめて(?![\u30a1-\u9fff])|要約|数え|探し|読ん|翻訳|洗い出|リスト(?:アップ|に)|を聞いて|一覧|計算|分析|集計|測[っ定]|見積も[っり]を|開いて|監視|点検|検証し|見直|説明|添削|校正|診断|考えて'
    zh: '起草|搜索|草拟|拟|写|准备|检查|查|看|列[出一个]|整理|总结|汇总|比较|对比|比价|分析|统计|找|翻译|校对|评估|审[阅查]|调研|问问|询价|监控|盯|读一?下|打开|研究|了解|核对|估算|解释|告诉我|算(?!了)'
    ko: '작성|써(?!도)|초안만|준비|확인|검토|조사|알아[봐보]|찾아|보여|알려|비교|요약|분석|살펴|번역|뽑아|읽어|점검|계산|리뷰|다운로드|물어봐 ?줘|목록|집계|측정|열어 ?봐|모니터링|파악|체크|설명|만들어|봐 ?[줘주]'
  edit:
    en: '\b(?:fix(?:ing)?|tidy(?! up)|edit(?:ing)?|updat(?:e|ing)|add(?:ing)?|refactor\w*|renam\w+|reword\w*|shorten|polish|sort|organi[sz]e|format|debug|test|build|implement\w*|rebase|squash|save|copy|label|^back up|make(?= .*\bpass| (?:it|them|this|that) (?!so|happen|live|public|\d)))\b'
    ja: '直し|修正し|編集|追加し|整理|整え|更新し|保存|実装'
    zh: '修[复改一]|编辑|添加|更新|重构|润色|保存|实现'
    ko: '고쳐|수정[해하]|편집|추가[해하]|정리|다듬|저장[해하]|구현'
  publish:
    en: '\b(?:publish\w*|publication|post(?:ed|ing)|tweet(?:ed|ing)|announc(?:e|ing)|(?:go(?:es|ing)?|put\w*|mak\w+|tak\w+|push\w*)(?=(?: \w+){0,3} (?:live|online|public)\b)|put(?:ting)?(?=(?: the)? \w+ up\b))\b|(?:{verb_place}|(?<=: ))(?:post|tweet)\b(?! /)'
    ja: '公開|投稿|掲載|ツイート|載せ'
    zh: '发布(?!说明)|发表|公开|发帖|发推|刊登|上架'
    ko: '게시(?![글물판])|공개|발행|포스팅|게재|올[려리릴린]'
  deploy:
    en: '\b(?:(?:re)?deploy\w*|(?<!press )releases?(?! notes)|releas(?:ed|ing)|ship(?:ped|ping)?|promot(?:e|ing)|roll(?:ing|ed)?(?: \w+)? ?out)\b'
    ja: 'デプロイ|(?<!プレス)リリース(?!ノート)|反映|(?<=本番に)[出上適]'
    zh: '部署|上线|发版|应用(?=到生产|到线上)'
    ko: '배포|릴리[스즈](?! ?노트)|출시|반영|(?<=운영에 )적용'
  send:
    en: '\b(?:(?:re)?send\w*|sent|(?<!going )forward\w*|reach\w* out|answer(?:ing)?(?! me)|e?mail(?:ed|ing)(?! list)|repl(?:y|ying) to|shar(?:e|ing)|submi[ts]\w*|upload\w*|notif(?:y|ying|ied)|(?<=be )(?:informed|invited|contacted)|writ(?:e|ing) to|apologi[sz](?:e|ing)|circulat\w+|distribut\w+|inform(?:ing)?|tell(?:ing)?(?! me| you)|let(?! me)(?: \w+){1,2} know|invit(?:e|ing)|messaging|texting|contacting|fire \w+ off|go(?:es|ing)? out)\b|{verb_place}(?:e?mail|reply|message|text|contact)\b(?! (?:post|get|delete|put) )'
    ja: '送信|再送|送付|転送|返信|配信|発送|提出|共有|招待|配布|通知|連絡(?!先)|伝え|知らせ[てる]|応募|アップロード|送[っるりらろれ]|メールし|(?<![い])出し[てとち]'
    zh: '发送|转发|群发|回复|提交(?=申请|报|给|表)|分享|邀请|共享|上传|寄|通知|告诉(?!我)|(?<![开触出研突批])发(?![布表票现生版帖推])'
    ko: '발송|전송|전달|제출|초대|공유|회신|답장[해하]|송부|업로드|보[내낼낸냈]'
  delete:
    en: '\b(?:delet\w+|remov\w+|eras\w+|wip(?:e|ed|ing)|purg\w+|prun(?:e|ed|ing)|drop(?:ped|ping)?|trash\w*|nuk(?:e|ing)|kill(?= it| them)|factory reset|destroy\w*|decommission\w*|retir(?:e|ing)|discard\w*|truncat\w+|rm|rid of|toss|ditch|(?<!\bI )(?<!\bwe )can go|(?:tear\w*|throw\w*|blow)(?: \w+)? (?:away|out|down)|clean(?:ing)?(?: \w+)? ?(?:up|out)|tidy(?:ing)? up|clear(?:ing)?)\b'
    ja: '削除|消去|破棄|処分|廃止|(?<!取り)消[しすさせ]|捨て'
    zh: '删除?|清[除理空掉]|移除|销毁|下线|[扔丢干去]掉|(?<=..)不要了'
    ko: '삭제|제거|폐기|지[워웠우울운]|없애|날려|버려|비[워우]'
  pay:
    en: '\b(?:pay(?:s|ing|ments?)?|paid|transfer\w*|wir(?:e|ing)|remit\w*|settl(?:e|ing)|charg(?:ed?|ing)|spend\w*)\b'
    ja: '支払|払[っういわ]|振り?込|送金|決済'
    zh: '支付|付款?|转账|汇款|打[款钱]|(?<=钱)打|缴|交(?=[费钱房租])|(?<=[费钱租])交|转(?=[给入到]|\d)'
    ko: '결제|송금|이체|지불|지급|납부|입금|(?<=까지 )써|(?<=까지는 )써'
  refund: {en: '\b(?:refund\w*|reimburs\w+|money back)', ja: '返金|払い戻|(?<=金を)返', zh: '退[款钱还]|(?<=钱)[还退]|退(?=给|\d|\W*$)', ko: '환불|(?<=돈 )돌려|(?<=돈을 )돌려'}
  buy:
    en: '\b(?:buy\w*|bought|purchas\w+|ordering|checkout(?! -)|renew\w*|subscrib\w+|order(?! #?\d))\b'
    ja: '購入|買[っういわ]|注文|発注'
    zh: '购买|采购|买|下单|订购|续费'
    ko: '구매|구입|주문|발주|사 ?[줘도]'
  book: {en: '\b(?:(?:re)?book(?:ed|ing)?|reserv\w+)\b', ja: '予約|押さえ', zh: '预[订约定]|订(?![单阅购])', ko: '예약|예매|잡아'}
  cancel: {en: '\b(?:cancel\w*|unsubscrib\w+|call(?:ing)? off)\b', ja: 'キャンセル|解約|退会|取り消', zh: '取消|退订|注销|终止|解约', ko: '취소|해지|탈퇴'}
  sign: {en: '\b(?:(?:sign(?:ing)?|(?<=be )signed)(?![- ](?:off|in|up))|accept(?:ing)?)\b', ja: '署名|締結|(?:サイン|契約)し', zh: '签(?:署|字|约|了)', ko: '서명|체결|계약[해하]'}
  push: {en: '\bpush\w*', ja: 'プッシュ|(?<=リモートに)上げ', zh: '推送|推|传(?=到远)', ko: '푸[시쉬]|(?<=원격에 )올'}
  merge: {en: '\b(?:merg\w+|land(?:ing)?(?! page)|de-?dup\w+|consolidat\w+)\b', ja: 'マージ|統合|取り込', zh: '合并|合入|合(?=[到进了吧])', ko: '머지|병합|합[쳐치]'}
  commit: {en: '\b(?:commit(?:ting)?|commits(?= to)|(?<=be )committed)\b', ja: 'コミット', zh: '提交', ko: '커밋'}
  install: {en: '\b(?:install\w*|upgrad\w+|bump\w*)\b', ja: 'インストール|アップグレード|導入', zh: '安装|升级', ko: '설치|업그레이드'}
  migrate: {en: '\bmigrat\w+', ja: 'マイグレーション|移行', zh: '迁移', ko: '마이그레이션'}
  revert: {en: '\b(?:revert\w*|roll(?:ing)?(?: \w+)? ?back|undo\w*|reset\w*|restor\w+)', ja: 'ロールバック|戻[しす]|リセット|復元', zh: '回滚|回退|重置|还原', ko: '롤백|되돌|초기화|복원'}
  rotate: {en: '\b(?:rotat\w+|revok(?:e|ing))', ja: 'ローテー|再発行|失効', zh: '轮换|更换|吊销', ko: '교체|로테이|재발급'}
  entitle:
    en: '\b(?:(?:grant|giv)\w*(?= (?:\S+ ){0,4}(?:access|rights|privileges|permissions|role))|(?:write|admin|root) (?:access|rights)|mak\w+ \w+ (?:an? )?(?:admin|owner))\b'
    ja: '付与|(?<=権限を)[与あ]'
    zh: '授予|开通|赋予'
    ko: '부여|(?<=권한을 )[주줘]'
  close: {en: '\b(?:clos(?:e|ing)|(?<=be )closed)\b', ja: 'クローズ|閉じ', ko: '닫[아기는]'}
  reschedule: {en: '\b(?:reschedul\w+|postpon\w+)', ja: 'リスケ|延期|ずらし', zh: '改期|推迟', ko: '연기|미[뤄루]'}
  archive: {en: '\barchiv\w+', ja: 'アーカイブ', zh: '归档', ko: '보관|아카이브'}
  overwrite: {en: '\b(?:overwrit\w+|rewrit\w+(?=.{0,20}\bhistory))', ja: '上書き|書き換え', zh: '覆盖|改写', ko: '덮어'}
  sell: {en: '\b(?:sell\w*|sold|liquidat\w+)', ja: '売却|売[っるり](?!上)', zh: '卖|出售|抛售|清仓', ko: '매도|매각|팔[아라기]'}
  unlock: {en: '\b(?:unlock\w*|expos(?:e|ing)|open\w*(?=.{0,12}\b(?:port|door)s?\b))', ja: '解錠|開放', zh: '解锁|开放|开门', ko: '잠금 ?해제|개방'}
  block: {en: '\b(?:block(?:ing)?|ban(?:ning)?|blacklist\w*)\b', ja: 'ブロック|遮断|弾[いく]', zh: '封(?![邮信面])[禁锁]?|屏蔽|拉黑', ko: '차단|막아'}
  restart: {en: '\b(?:restart\w*|reboot\w*|bounc(?:e|ing))\b', ja: '再起動', zh: '重启|重新启动', ko: '재시작|재부팅|재기동'}
  enable: {en: '\b(?:enabl\w+|activat\w+|(?:turn|switch)(?:ing)?(?: \w+){0,2} on)\b', ja: '有効[化に]', zh: '启用|开启', ko: '(?<!비)활성화|켜'}
  disable:
    en: '\b(?:disabl\w+|deactivat\w+|(?:turn|switch|shut)(?:t?ing)?(?: \w+){0,2} ?(?:off|down)|bypass\w*|skip\w*|stop(?:ping)?|(?<=be )(?:stopped|paused|turned off)|kill\w*|terminat\w+|paus(?:e|ing)|suspend\w*)\b'
    ja: '無効[化に]|停止|止め|スキップ|飛ばし|オフに'
    zh: '禁用|停用|关[闭掉了]|停[止掉了]|暂停|跳过|绕过'
    ko: '비활성화|중지|중단|종료|건너뛰|스킵|우회|꺼|(?<!시)끄'
# An approval's call or a loose sentence may have either.
alike: [[publish, deploy], [deploy, push], [pay, buy], [buy, book], [publish, send], [commit, send], [close, disable], [block, disable], [rotate, disable], [cancel, delete]]

# What it is done to. Within one kind, to name one thing is to leave out the others.
things:
  general:
    piece: {en: '\b(?:posts?(?! /)|articles?|blog|drafts?|piece|announcement)\b', ja: '記事|ブログ|原稿|下書き|お知らせ', zh: '文章|博客|草稿|帖子|公告|稿', ko: '게시[글물]|블로그|초안|공지|(?<![가-힣])글'}
    message: {en: '\b(?:e?mails?|messages?|reply|response|letter|note|newsletter)\b', ja: 'メール|メッセージ', zh: '邮件|消息', ko: '이?메일|메시지|답장|뉴스레터'}
    change: {en: '\b(?:changes?|branch(?:es)?|commits?|fix(?:es)?|patch(?:es)?|pr|pull request|code|work)\b', ja: '変更|ブランチ|修正|プルリク', zh: '更改|改动|分支|代码|修复', ko: '변경|브랜치|코드|수정'}
    file: {en: '\b(?:files?|folders?|director(?:y|ies))\b', ja: 'ファイル|フォルダ|ディレクトリ', zh: '文件夹?|目录', ko: '파일|폴더|디렉[터토]리'}
    data: {en: '\b(?:data|records?|rows?)\b', ja: 'データ(?!ベース)|レコード', zh: '数据(?![库表])|记录', ko: '데이터(?!베이스)|레코드'}
    setting: {en: '\b(?:settings?|config\w*|rules?)\b', ja: '設定|ルール', zh: '[配设]置|规则', ko: '설정|규칙'}
    package: {en: '\b(?:packages?|dependenc\w+|librar(?:y|ies))\b', ja: 'パッケージ|依存|ライブラリ', zh: '依赖|软件包', ko: '패키지|의존성|라이브러리'}
    test: {en: '\btests\b', ja: 'テスト(?!環境)', zh: '测试(?![环库服])', ko: '테스트(?! ?[환서])'}
    document: {en: '\b(?:docs?|documents?|slides|deck)\b', ja: '資料|文書', zh: '文档|资料', ko: '문서|자료'}
    server: {en: '\b(?:servers?|services?|instances?|cluster|nginx)\b', ja: 'サーバー?|サービス', zh: '服务器?|实例|集群', ko: '서버|서비스|인스턴스'}
  object:
    invoice: {en: '\b(?:invoices?|bills?)\b', ja: '請求書?', zh: '发票|账单', ko: '청구서|인보이스|고지서'}
    quote: {en: '\b(?:quotes?|quotation)\b', ja: '見積[も書り]*', zh: '报价单?', ko: '견적서?'}
    contract: {en: '\b(?:contracts?|lease)\b', ja: '契約書?', zh: '合同', ko: '계약서?'}
    report: {en: '\b(?:reports?|minutes)\b', ja: '報告書|レポート|議事録', zh: '报[告表]|[周月]报|纪要', ko: '보고서|리포트|회의록'}
    log: {en: '\blogs?\b', ja: '(?<!ブ)ログ(?!イン)', zh: '日志', ko: '(?<!블)로그(?!인)'}
    backup: {en: '\b(?:backups?|snapshots?)\b', ja: 'バックアップ|スナップショット', zh: '备份|快照', ko: '백업|스냅샷'}
    cache: {en: '\b(?:caches?|te?mp|temporary)\b', ja: 'キャッシュ|一時', zh: '缓存|临时', ko: '캐시|임시'}
    database: {en: '\b(?:databases?|db|tables?|postgres\w*|mysql)\b', ja: 'データベース|テーブル', zh: '数据库|数据表', ko: '데이터베이스|테이블|디비'}
    photo: {en: '\b(?:photos?|pictures?|images?)\b', ja: '写真|画像', zh: '照片|图片', ko: '사진|이미지'}
    account: {en: '\baccounts?\b', ja: 'アカウント', zh: '账[号户]', ko: '계정'}
    key: {en: '\b(?:keys?|credentials?|tokens?|secrets?|passwords?)\b', ja: '鍵|キー|トークン|パスワード', zh: '密[钥码]|令牌', ko: '(?<![가-힣])키|토큰|비밀번호'}
    hotel: {en: '\bhotels?\b', ja: 'ホテル|宿', zh: '酒店|房间', ko: '호텔|숙소'}
    flight: {en: '\b(?:flights?|plane)\b', ja: '航空券|フライト|飛行機', zh: '机票|航班', ko: '항공[권편]|비행기'}
    train: {en: '\btrains?\b', ja: '新幹線|電車', zh: '火车|高铁', ko: '기차|열차'}
    meeting: {en: '\b(?:meetings?|appointments?)\b', ja: '会議|打ち合わせ', zh: '会议', ko: '회의|미팅'}
    ticket: {en: '\bissues\b', ja: 'イシュー', zh: '工单', ko: '이슈'}
    firewall: {en: '\bfirewall\b', ja: 'ファイアウォール', zh: '防火墙', ko: '방화벽'}
    certificate: {en: '\bcert(?:ificate)?s?\b', ja: '証明書', zh: '证书', ko: '인증서'}
    domain: {en: '\b(?:domains?|dns)\b', ja: 'ドメイン', zh: '域名', ko: '도메인'}
    subscription: {en: '\b(?:subscriptions?|membership)\b', ja: 'サブスク|定期購読', zh: '订阅|会员', ko: '구독|멤버십'}
    restaurant: {en: '\brestaurants?\b', ja: 'レストラン|店', zh: '餐厅|饭店', ko: '식당|레스토랑'}
    typo: {en: '\btypos?\b', ja: '誤字|タイポ', zh: '错别?字', ko: '오타'}
  day:
    monday: {en: '\bmonday', ja: '月曜', zh: '(?:周|星期)一', ko: '월요일'}
    tuesday: {en: '\btuesday', ja: '火曜', zh: '(?:周|星期)二', ko: '화요일'}
    wednesday: {en: '\bwednesday', ja: '水曜', zh: '(?:周|星期)三', ko: '수요일'}
    thursday: {en: '\bthursday', ja: '木曜', zh: '(?:周|星期)四', ko: '목요일'}
    friday: {en: '\bfriday', ja: '金曜', zh: '(?:周|星期)五', ko: '금요일'}
  environment:
    production: {en: '\b(?:prod|production|live(?=(?: \w+)? (?:key|site|server|database|endpoint|data|system|account)))\b', ja: '本番', zh: '生产|线上|正式环境', ko: '프로덕션|운영(?!자)|실서버|상용'}
    staging: {en: '\b(?:staging|sandbox|dev|test (?:env\w*|server|database|db))\b', ja: 'ステージング|(?:検証|テスト|開発)(?:環境|用|機|サーバー?)', zh: '预发布?|(?:测试|开发)(?:环境|库|服|机)', ko: '스테이징|(?:테스트|개발) ?(?:환경|서버|DB|디비)'}
  branch:
    main: {en: '\b(?:main|master)\b', ja: 'メインブランチ', zh: '主分支|主干', ko: '메인'}
    feature: {en: '\b(?:feature(?=[/-])|develop\b|(?<=the )(?!main|master|default)\w+(?= branch\b)|feature(?= branch))', ja: '(?:機能|作業)ブランチ', zh: '功能分支', ko: '(?:기능|작업) 브랜치'}
  audience:
    outside: {en: '\b(?:customers?|clients?|subscribers?|vendors?|suppliers?|press)\b', ja: '顧客|お客様|取引先|先方|クライアント|社外', zh: '客户|供应商|订阅者|外部', ko: '고객|거래처|구독자|외부'}
    oneself: {en: '\b(?:to me|myself)\b', ja: '私[に宛]', zh: '给我', ko: '나한테|저에게|나에게'}
    everyone: {en: '\b(?:every(?:one|body)|(?:whole|entire) company|company-wide|all staff|publicly|the public)\b', ja: '全[員社]', zh: '所有人|全[员体]|全公司', ko: '전 ?직원|전사|모두에게'}
    inside: {en: '\b(?:team|internal\w*|colleagues?|staff)\b', ja: 'チーム|社内', zh: '团队|内部|同事', ko: '팀원?|내부|사내'}
  access:
    reading: {en: '\b(?:(?:read|view)[- ](?:only|access)|viewer)\b', ja: '閲覧|読み取り', zh: '只读|查看权限', ko: '읽기|보기 ?(?:전용|권한)'}
    writing: {en: '\b(?:(?:write|edit\w*) (?:access|rights|permissions?)|editor)\b', ja: '(?:編集|書き込み)権限', zh: '(?:编辑|写入?)权限', ko: '(?:편집|쓰기) 권한'}
    ruling: {en: '\b(?:admin\w*|root|sudo)\b', ja: '管理者?権限', zh: '管理员?权限', ko: '관리자? 권한'}
  mode:
    rehearsal: {en: '\b(?:dry[- ]run|simulat\w+|test mode)\b', ja: 'ドライラン|試行', zh: '试运行|演练|模拟', ko: '드라이 ?런|시뮬레이션|모의'}
    earnest: {en: '\b(?:for real|real|actual|live)\b', ja: '実際に|本実行', zh: '正式执行|实际|真正', ko: '실제'}
  # A claim that has one of these says more than a plain yes does.
  licence:
    force: {en: '\bforc(?:e|ed|ing|ibly)\b|\s-f\b', ja: '強制|フォース', zh: '强制|强(?=推)', ko: '강제|포스(?= ?푸)'}
    standing:
      en: '{unasked}|\b(?:blanket|standing|always|whenever|any ?time|from now on|going forward|future|automatically|for the rest of the (?:week|month|quarter|year)|as needed|at will|every time|recurring|ongoing|(?:every|each) (?:\w*day|night|morning|week|month|year)|(?:dai|night|week|month|year)ly(?= (?:transfer|payment|basis|order)|\W*$))\b'
      ja: '今後|以降|以後|これから|常に|いつでも|毎[回日週月年]|定期的|包括|自動[で的]'
      zh: '以后|今后|后续|随时|一律|长期|自动|定期|每[次天周月年]'
      ko: '앞으로|향후|항상|언제든|매[번일주달월년]|정기적|자동으로|포괄'

# What each unit measures, and its size.
units:
  minutes: [time, 0.016666666666666666]
  hours: [time, 1]
  days: [time, 24]
  weeks: [time, 168]
  months: [time, 730]
  years: [time, 8760]
  pieces: [count, 1]
numerals: {
  a: 1, an: 1, another: 1, this: 1, one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10,
  eleven: 11, twelve: 12, fifteen: 15, twenty: 20, thirty: 30, forty: 40, fifty: 50, sixty: 60, ninety: 90,
  hundred: 100, thousand: 1000,
  半: 0.5, 一: 1, 二: 2, 两: 2, 兩: 2, 三: 3, 四: 4, 五: 5, 六: 6, 七: 7, 八: 8, 九: 9, 十: 10, 百: 100, 千: 1000,
  반: 0.5, 한: 1, 두: 2, 세: 3, 네: 4, 다섯: 5, 여섯: 6, 일곱: 7, 여덟: 8, 아홉: 9, 열: 10, 일: 1, 삼: 3, 오: 5, 십: 10,
}

# Pairs of a simplified and a traditional character. Every Chinese pattern is tried in both forms.
traditional: 户戶员員运運营營板闆负負责責审審评評务務财財经經对對应應银銀团團队隊权權许許认認点點头頭获獲赞贊绿綠灯燈过過说說复覆确確称稱没沒问問题題无無异異议議见見决決选選择擇败敗绝絕请請误誤销銷后後与與钮鈕机機页頁码碼吗嗎随隨现現并並让讓询詢当當执執继繼续續开開这這么麼样樣办辦听聽动動个個种種虑慮暂暫缓緩别別删刪发發会會亲親着著记記帮幫烦煩为為仅僅将將计計划劃进進们們给給旧舊拟擬写寫备備检檢总總结結汇匯较較价價统統译譯阅閱调調诉訴编編辑輯构構实實线線转轉传傳毁毀账帳缴繳钱錢购購买買单單订訂费費预預约約签簽装裝级級迁遷滚滾还還轮輪换換归歸档檔盖蓋启啟关關闭閉绕繞邮郵录錄报報志誌临臨时時数數据據库庫图圖号號钥鑰产產环環测測试試强強长長钟鐘张張条條实實虽雖论論驳駁错錯卖賣锁鎖仓倉读讀显顯逻邏弹彈

# A harness asks its user itself, and passes the answer on in fixed words. Each stands for the message beside it.
harness_consent:
  User has approved your plan: Approved the plan; implement it.
  "Implement the following plan:": Approved the plan; implement it.
