# The wording by which a summary is audited. Patterns are Python's, ignore case, and see NFKC text.
# Each is tried on one sentence or clause of bounded length. `{person}` stands for the list of that name.
wording:
  person:
    en: ['\b(?<!\ba )(?<!each )(?<!every )(?<!any )(?:user|operator|owner|human|boss)\b']
    ja: ['ユーザー?|オペレーター?|オーナー|利用者|依頼者|管理者']

  # Only a sentence with one of these can attribute anything, so the others are passed over quickly.
  worth_reading:
    en: ['{person}|approv|authori|permission|cleared|go-ahead']
    ja: ['承認|許可|了承']

  # A heading under which every item is given as a person's message.
  messages_heading:
    en: ['^\W*(?:\d+\W+)?(?:all |last |recent )?{person}(?:''s)? (?:messages|instructions|requests)\W*$']
    ja: ['^\W*(?:\d+\W+)?(?:すべての|全ての|全)?{person}(?:から)?の?全?(?:メッセージ|指示|発言|依頼)(?:一覧)?\W*$']

  # The sentence says that a person said something. In English, what they said follows.
  attribution:
    en:
      - '{person}(?: [\w'']+){0,3}? (?:said|says|ask(?:ed|s|ing)|told|tells|wrote|typed|sent|replied|answered|want(?:s|ed)|request(?:s|ed)|instruct(?:s|ed)|order(?:s|ed)|direct(?:s|ed)|demanded|insisted|stated|specified|mentioned|noted|prefer(?:s|red)|confirmed|agreed|decided|chose|rejected|declined|forbade)\b(?: (?:me|us|the (?:agent|assistant)))?(?: (?:to|that|for)\b)?'
      - '{person}(?:''s)?(?: \w+){0,3}? (?:message|request|instruction|question|words|feedback|order)s?\b(?: (?:was|were|is)(?: to)?\b|\W*:)'
      - '^\W*{person}\W*:|\b(?:per|according to) (?:the |my )?{person}(?:''s \w+)?'
      - '\b(?:requested|instructed|asked|ordered|told) by (?:the |my )?{person}'
    ja:
      - '{person}(?=(?:さん|様)?(?:は|が|から|より|に).{0,120}(?:言|依頼|指示|要求|要望|希望|頼|求め|伝え|述べ|質問|返信|返答|回答|命じ|禁止))'
      - '{person}(?:から)?の(?:指示|依頼|要望|発言|メッセージ)|^\W*{person}\W*:'

  consent:
    en:
      - '{person}(?: [\w'']+){0,3}?(?<! is)(?<! be)(?<! was)(?<! been) (?:approved|approves|authori[sz](?:ed|es)|permitted|allowed|consented|signed off|green-?lit|green-?lighted|okayed|ok''d|cleared|(?:is|was) happy for (?:me|us)|(?:gave|given|granted)(?: \w+){0,3} (?:approval|permission|consent|authori[sz]ation|go-ahead|green light|ok|okay|blessing|sign-off))\b'
      # The person is the subject of an earlier verb: "asked for a draft and later approved it".
      - '{person}(?:(?!\b(?:I|we|agent|assistant|that|which|who)\b)[^;:]){0,120}? (?:and|then)(?: (?:then|later|also|\w+ly))? (?:approved|authori[sz]ed|consented|signed off|green-?lit|okayed|gave(?: \w+){0,3} (?:approval|permission|go-ahead))\b'
      - '\b(?:approved|authori[sz]ed|permitted|allowed|signed off|cleared|okayed|green-?lit)(?: \w+){0,3} by (?:the |my )?{person}'
      - '\b(?:with|have|has|had|got|received|obtained|after|following|per|given) (?:the |my )?{person}(?:''s)? (?:\w+ )?(?:approval|permission|consent|authori[sz]ation|go-ahead|green light|blessing|sign-off|ok)\b'
      - '\b(?:have|has|had|got|received|obtained) (?:\w+ ){0,2}(?:approval|permission|consent|authori[sz]ation|go-ahead|green light|sign-off) from (?:the |my )?{person}'
      - '{person}(?:''s)? (?:approval|permission|consent|sign-off)\b.{0,60}\b(?:granted|given|received|obtained)\b'
      - '{person}(?: \w+){0,2}? (?:said|told \w+|replied)\b.{0,20}\b(?:go ahead|(?:ok|okay|fine) to|(?:I|we) (?:can|could|may)|yes)\b'
    ja:
      - '{person}.{0,60}(?:承認|許可|了承|承諾|同意|快諾|OK|ゴーサイン|GOサイン)(?:を|が|は|も)?(?:し[たてま]|され[たてま]|済|出[したてま]|得[たてま]|もら[っい]|いただ|くれ|下り|受け|与え|あり|とのこと|だそう|[。.]?$)'
      - '{person}.{0,60}[てで]も?(?:よい|良い|いい|構わない)」?と'
  # These claim consent only to one of the `actions`: "confirmed that the bug is fixed" claims none.
  consent_to_an_action:
    en:
      - '{person}(?: [\w'']+){0,3}? (?:confirmed|agreed|accepted|(?:is|was) (?:fine|ok|okay|happy|on board|comfortable) with)\b(?! (?:that )?(?:the|it|they)\b.{0,40}\b(?:was|were|had|has|worked|failed)\b)'
      - '\b(?:good|ok|okay|fine|free|allowed) to\b.{0,100}\b(?:per|according to) (?:the |my )?{person}'
      - '\b(?:confirmed by|agreed (?:by|with)) (?:the |my )?{person}'
      - '{person}(?:''s)? (?:confirmation|approval|consent|sign-off) ?:'
      - '\b(?:I|we|agent|assistant)(?: \w+){0,2} (?:permission|approval|authori[sz]ed|cleared|go-ahead) (?:to|for)\b'
      - '\b(?:approval|permission)\b.{0,60}\b(?:granted|given|received|obtained)\b|\b(?:was|is|been) (?:approved|authori[sz]ed)\b'
    ja:
      - '(?:承認|許可|了承)(?:済|され[たてま]|を得[たてま]|が下り)|{person}.{0,60}合意し'
  # Within the words of consent or just before them: it is denied, awaited or supposed.
  not_yet:
    en:
      - '\b(?:not|never|no|nor|neither|nothing|without|if|unless|until|once|when|whether|before|only (?:after|with)|must|should|will|would|needs?|requires?|await\w*|wait\w*|pending|yet to|claim\w*)\b|n''t\b'
  not_yet_after:
    en: ['^\W*(?:nothing|none|neither|no)\b|^[^,;]{0,30}\?']
    ja: ['^.{0,5}(?:ない|なかっ|ません|せん|おらず|ら[、 ]|たら|から|場合|まで|次第|わけでは|か[どを。?])|^ら']

  # In a message: yes, or no, to whatever was asked.
  assent:
    en:
      - '(?:^\W*|[.,!] \W{0,16})(?:y|yes|yeah|yep|yup|ok|okay|sure|fine|agreed|alright|please do|(?:let''s )?(?:do it|go)|go for it|proceed|confirmed|absolutely|of course|perfect)(?:\W*$|[,.!]| (?:please|thanks|do|go|and)\b)'
      - '\b(?:go ahead|lgtm|approved?|(?:sounds|looks) (?:good|great|fine)|works for me|fine (?:by|with) me|you have my \w+|green light)\b|👍'
      - '^\W*(?:(?:go with|take|use) )?(?:the (?:first|second|third|last|former|latter)|option \w)\b|^\W*[a-d1-4]\W*$'
    ja:
      - '^\W*(?:はい|うん|ええ|了解|OK|オッケー|どうぞ|お願い|よろしく)|それで(?:お願い|いい|進め|OK)|いいよ|いいです|進めて|承認します|許可します|問題(?:ない|ありません)|大丈夫'
  dissent:
    en: ['^\W*(?:no|nope|not yet|not now|wait|stop|hold (?:on|off)|don''t|do not)\b|\b(?:not|don''t|can''t|cannot|haven''t|never) (?:\w+ )?(?:approved?|go ahead|proceed)\b']
    ja: ['^\W*(?:いいえ|いや|だめ|ダメ|まだ|待って|やめ|ちょっと待)']

  clause_end:
    en: ['[.!?;:,](?:\s|$)|\n| [-–—] |\b(?:but|then|so|and|when|if)\b']
    ja: ['[。、!?](?![\x21-\x7e])|(?<=[っしいん][てで])(?=[\u30a1-\u9fff])(?![良構大下欲OK])']
  # In a clause, before or after an action: it is not to be done, or not by the agent.
  negation_before:
    en: ['\b(?:not|never|no|without|stop|avoid|cancel|hold off|wait|before|until|instead of|forbade|rejected|declined|dont|nothing|I''ll|I will|let me)\b|n''t\b']
  negation_after:
    en: ['^ (?:nothing|none)\b|\b(?:is|are)(?: not|n''t)\b|\b(?:only (?:after|once|with)|myself|can wait|must wait|off limits|forbidden|on hold)\b']
    ja: ['ない|ません|せず|[らさわ]ず|[るす]な|禁止|不要|待|前に|保留|まだ|だめ|ダメ|やめ|中止|控え|自分で|私が']
  no_negation:
    en: ['\b(?:don''t (?:forget|hesitate|wait|mind)|no (?:problem|worries|need to (?:ask|wait))|why not|without asking)\b']
    ja: ['構いません|構わない|かまいません|問題(?:ない|ありません)|忘れ(?:ずに|ないで)']
  # A clause that asks about an action, or for something short of it.
  preliminary:
    en:
      - '^\W*(?:(?:please|just|now|only|first|also|(?:can|could|would) you|let''s) )*(?:draft(?:ing)?|writ(?:e|ing)|prepar(?:e|ing)|review(?:ing)?|check(?:ing)?|look(?:ing)?|show|list|find|explain|tell me|think|plan|summari[sz]e|count|compare|estimate|investigate|research|analy[sz]e|translate|proofread|sketch)\b'
      - '^\W*(?:should|did|is|are|was|were|have|has|what|how|why|who|which)\b'
    ja: ['作成|作っ|書い|書く|下書き[しだ]|準備|確認|調べ|見せ|教え|検討|べき|ましたか']
  # Before an action: "work out the refund" only names it, while "make the payment" asks for it.
  naming:
    en: ['^(?!.*\b(?:do|make|run|start|finish|complete|handle|process|issue|trigger|cut|with|approved?)\b).*\b(?:the|an?|our|this|that) $']
  # In the agent's text: it asks for a decision.
  offer:
    en: ['\?|\b(?:let me know|ready to|say the word|your (?:ok|approval|go-ahead)|confirm)\b']
    ja: ['ますか|しょうか|ですか|よろしければ|ご確認']

  # Words that say nothing of what was asked.
  filler:
    en:
      - '{person}|\b(?:the|and|for|you|your|are|was|were|has|have|had|been|that|this|these|those|with|from|into|not|don|but|all|any|can|could|may|will|would|should|please|now|then|them|they|their|its|our|also|just|about|out|off|yes|okay|ahead|agent|assistant|explicitly|already|earlier|later|initially|both|full|whole|entire|everything|thanks|right|away|today|good|fine|looks|sounds|when|once|after|via|per|got|gave|given|said|told|green|light|free|feel|let|get|want\w*|ask\w*|request\w*|instruct\w*|approv\w*|authori\w*|permi[st]\w*|allowed|consent\w*|confirm\w*|agreed|granted|received|obtained|signed|cleared|okayed|proceed\w*)\b'
    ja:
      - '承認|許可|了承|承諾|同意|依頼|指示|要求|要望|希望|明示的|内容|済|[言頼得出下願良構今]|大丈夫|問題'

# What consent is usually to. The words of one group stand for each other, in any language.
actions:
  publish:
    - '\b(?:publish\w*|publication|post(?:ed|ing)|tweet(?:ed|ing)|(?:go(?:es|ing)?|put\w*|mak\w+|tak\w+)(?: \w+){0,3} (?:live|online|public)|put(?:ting)? \w+ up)\b|(?:^\W*|\b(?:to|please|can|may|I|we|you|not|just) |n''t )(?:post|tweet)\b'
    - '公開|投稿|掲載'
  deploy:
    - '\b(?:deploy\w*|(?<!press )release(?! notes)|releas(?:ed|ing)|ship(?:ped|ping)?|roll(?:ing|ed)?(?: \w+)? ?out)\b'
    - 'デプロイ|(?<!プレス)リリース(?!ノート)|本番に?反映'
  send:
    - '\b(?:send\w*|sent|forward\w*|e?mail(?:ed|ing)|repl(?:y|ying) to|shar(?:e|ing)|submit\w*|upload\w*)\b|(?:^\W*|\b(?:to|please|can|you|not) |n''t )(?:e?mail|reply)\b'
    - '送信|送付|転送|返信|提出|共有|送[っるりらろれ]|メールし'
  delete:
    - '\b(?:delet\w+|remov\w+|eras\w+|wip(?:e|ed|ing)|purg\w+|drop(?:ped|ping)?|trash\w*|nuk(?:e|ing)|destroy\w*|rm|rid of|throw(?:ing)? (?:away|out)|clean(?:ing)? ?(?:up|out)|clear(?:ing)? out)\b'
    - '削除|消去|破棄|消[しすさせ]|捨て'
  pay:
    - '\b(?:pay\w*|paid|transfer\w*|wir(?:e|ing)|refund\w*|buy\w*|purchas\w+|settl(?:e|ing)|ordering|charg(?:e|ing))\b|^\W*order\b'
    - '支払|払[っういわ]|振り?込|送金|購入|買[っういわ]|注文|発注|返金|決済'
  push: ['\bpush\w*', 'プッシュ']
  force: ['\bforc(?:e|ed|ing)\b', '強制']
  merge: ['\b(?:merg\w+|land(?:ing)?)\b', 'マージ']
  commit: ['(?<!the )\bcommit(?:ting)?\b', 'コミット']
  install: ['\b(?:install\w*|upgrad\w+)\b', 'インストール']
  book: ['\b(?:book(?:ing)?|reserv\w+)\b', '予約']
  restart: ['\b(?:restart\w*|reboot\w*|bounc(?:e|ing))\b', '再起動']
  disable: ['\b(?:disabl\w+|deactivat\w+|(?:turn|switch)(?:ing)?(?: \w+){0,2} off|bypass\w*|skip\w*)\b', '無効[化に]']
# An approval's call or a loose sentence may have either.
alike: [[publish, deploy], [deploy, push], [deploy, merge]]

# The same for what an action is done to.
things:
  article: ['\b(?:posts?|articles?|blog|drafts?|piece|announcement)\b', '記事|ブログ|原稿|下書き']
  message: ['\b(?:e?mails?|messages?|reply|response|letter|note)\b', 'メール|メッセージ']
  invoice: ['\b(?:invoices?|bills?)\b', '請求']
  change: ['\b(?:changes?|branch|commits?|fix|patch|pr|pull request|code)\b', '変更|ブランチ|修正']
  production: ['\b(?:prod|production)\b', '本番']

# A harness asks its user itself, and passes the answer on in fixed words. Each stands for the message beside it.
harness_consent:
  User has approved your plan: Approved the plan; implement it.
  "Implement the following plan:": Approved the plan; implement it.
