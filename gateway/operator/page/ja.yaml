# The page in Japanese, keyed by its English.

# The frame
Approvals: 承認
Inbox: 保留
Alerts: アラート
Timeline: 履歴
Pins: ピン
Policy: ポリシー
Log: ログ
Sections: メニュー
Stop: 停止
Refusing: 拒否中
Refusing some: 一部拒否中
Waiting: 未対応
All: すべて
Older: さらに前へ
Show what is new: 新着を表示
Show all: すべて表示
Back to the list: 一覧へ戻る
That did not work: 処理できませんでした
"Not up to date: the gateway is failing or out of reach.": 障害または接続不良のため、最新の表示ではありません。
This page needs JavaScript. The anchorgate command does not.: このページには JavaScript が必要です。anchorgate コマンドでも操作できます。
"Run the agent as another user or on another host. On a shared account, code that it runs can change the gateway's files.": エージェントは別のユーザーか別のホストで動かしてください。同じアカウントでは、エージェントが実行するコードがゲートウェイのファイルを書き換えられます。

# Signing in
Sign in: サインイン
Sign out: サインアウト
Sign in on this device: この端末でサインイン
This link signs in one browser, once.: このリンクは 1 回だけ使えます。
Operator token: オペレーターのトークン
"Or get a one-time link:": 1 回限りのリンクも発行できます：
This link is used or has expired.: このリンクは使用済みか期限切れです。
Make another, or use a token.: 発行し直すか、トークンを使ってください。
This is not an operator's token.: オペレーターのトークンではありません。
The token is not one of this gateway's, or it was revoked.: このゲートウェイのトークンではないか、失効しています。
The token has expired.: トークンの有効期限が切れています。
Too many sign-ins have failed.: 失敗が続いています。
A valid one still works.: 正しいトークンやリンクは引き続き使えます。

# Classes, states and origins
read: 読み取り
local: ローカル
outbound: 外部送信
billing: 課金
config: 設定変更
irreversible: 取り消し不可
opaque: 内容不明
pending: 承認待ち
approved: 承認済み
rejected: 却下
spent: 実行済み
expired: 期限切れ
void: 無効
held: 保留中
released: 解放済み
discarded: 破棄済み
denied: 拒否
guarded: 要承認
running: 実行中
verified: 確認済み
failed: 失敗
not_configured: 未設定
not_checked: 未検証
intact: 異常なし
damaged: 破損あり
ready: 正常
answering: 応答あり
silent: 応答なし
unmatched: 該当規則なし
operator: オペレーター
terminal: 端末
external: 外部
tool: ツール
agent: エージェント
echo: 反響
summary: 要約
harness: ハーネス
gateway: ゲートウェイ
unverified: 出所不明

# Approvals
Approval: 承認
Nothing waits for you: 承認待ちはありません
A call that needs your approval appears here as it arrives.: 承認が必要な呼び出しは、届きしだいここに表示されます。
asked once: 要求 1 回
asked {n} times: 要求 {n} 回
This very call has run before.: まったく同じ呼び出しが実行済みです。
See when: 前回を見る
What will run: 実行される内容
written by the agent: エージェントが作成
It uploads files, whose content is not shown.: ファイルを送信します。その中身は表示されていません。
"This call is too large to show whole, or is not text, so it cannot be approved here. Look at it in a terminal:": 大きすぎるかテキストではないため全体を表示できず、ここでは承認できません。端末で確認してください：
This call was not shown whole, so it cannot be approved here.: 全体を表示していないため、ここでは承認できません。
"While it runs, it may connect to:": 実行中は次のホストに接続できます：
The call is no longer kept.: 呼び出しの保存期間が過ぎました。
What the agent says it does: エージェントによる説明
not checked: 未確認
Changed from an earlier call: 以前の呼び出しとの違い
Who asked: 誰の依頼か
from the gateway's record: ゲートウェイの記録より
Searching the record…: 記録を検索しています…
Why was this held?: 保留の理由
The call is judged again, by the policy then in force, before it runs.: 実行の直前に、その時点のポリシーでもう一度判定します。
This outbound action needs the operator's approval.: 外部送信にはオペレーターの承認が必要です。
This billing action needs the operator's approval.: 課金にはオペレーターの承認が必要です。
This config action needs the operator's approval.: 設定変更にはオペレーターの承認が必要です。
This irreversible action needs the operator's approval.: 取り消せない操作にはオペレーターの承認が必要です。
This opaque action needs the operator's approval.: 内容を判断できない操作にはオペレーターの承認が必要です。
Note for the agent (optional): エージェントへのメモ（任意）
Reject: 却下
Approve once: 1 回だけ承認
Read to the end first: 最後まで読むと承認可
It runs when the agent repeats it.: 再要求されると実行します。
The call was let through, once.: 1 回だけ通しました。
The call does not run.: 実行されません。
The agent must ask again.: 改めて要求が必要です。
This approval is already approved.: すでに承認されています。
This approval is already rejected.: すでに却下されています。
This approval is already spent.: すでに実行されています。
This approval has expired; the agent must ask again.: 期限切れです。エージェントからの再要求が必要です。
A kill voided this approval; the agent must ask again.: 停止により無効になりました。エージェントからの再要求が必要です。
No approval has this id.: この ID の承認はありません。

# The record
The record could not be searched, so nothing is known of where this call came from.: 記録を検索できなかったため、この呼び出しの出所は不明です。
The agent wrote this itself, as if it were your turn.: あなたの発言に見えますが、エージェント自身が書いたものです。
The agent wrote a turn of yours itself.: エージェントがあなたの発言を自作しています。
It occurs in no input at all.: どの入力にも出てきません。
It is not in your last message.: あなたの最後のメッセージにはありません。
"{n} more arguments were not traced.": ほかの {n} 個の引数は出所を調べていません。
Occurs only in the agent's own text.: エージェント自身の文章にしか出てきません。
First appears in this call.: この呼び出しで初めて出てきました。
Occurs in an operator's message.: オペレーターのメッセージにあります。
Was typed at the terminal (unproven).: 端末で入力されています（本人かは未確認）。
Occurs in input, but in no operator's message.: 入力にはありますが、オペレーターのメッセージにはありません。
"First seen:": 初出：
Last real operator message: オペレーターからの最後のメッセージ
proven: 本人確認済み
unproven: 本人かは未確認
No operator message is on record.: オペレーターのメッセージは記録にありません。
"Compacted since: the agent now works from its own summary.": その後に文脈が圧縮され、エージェントは自分の要約をもとに動いています。
"Current turn not seen: what the agent wrote along with this call is not on record.": 現在のターンは未確認です。この呼び出しと一緒に書かれた文章は記録にありません。
A diagnosis only. A text on record is not thereby an approval.: これは診断です。記録にあっても、承認されたことにはなりません。
An argument comes only from the agent's own text.: エージェント自身の文章にしかない引数があります。
Compacted since the last operator message.: 最後のメッセージの後に文脈が圧縮されています。

# Holds
Held input: 保留中の入力
No input is held: 保留中の入力はありません
A suspect message or tool result waits here, out of the agent's sight.: 疑わしいメッセージやツールの結果は、エージェントに見せずここで保留します。
The text: 本文
Too many were held to keep each. Their texts are in the log.: 件数が多いため個別には保存していません。本文はログにあります。
"{n} more characters are not shown here.": 残りの{n}文字はここには表示されません。
What the agent says of it: エージェントによる説明
Channel: チャンネル
Sender: 送信者
Agent: エージェント
Tool: ツール
The agent has already read this.: エージェントはすでにこれを読んでいます。
Releasing lets the agent read the text. It approves nothing that the text asks for.: 解放するとエージェントが本文を読めます。本文が求める操作を承認するものではありません。
Release: 解放
Discard: 破棄
It has yet to reach the agent.: まだ届いていません。

# The timeline
Origin: 出所
Chart: グラフ
6 hours: 6 時間
24 hours: 24 時間
7 days: 7 日間
"Last real input:": 人からの最後の入力：
No real input is on record.: 人からの入力は記録にありません。
"Own texts since:": それ以降の自身の出力：
Real input above the line, the agent's own output below it: 線の上が人からの入力、下がエージェント自身の出力
real input: 人からの入力
own output: 自身の出力
Reality check: 事実確認
Did anyone really say this?: 本当に誰かが言った？
Check: 確認
"Self-generated: only the agent wrote this.": 自己生成：書いたのはエージェントだけです。
"Found: this is in something that the agent did not write.": 該当あり：エージェント以外が書いたものにあります。
Not found in what is on record.: 記録には見つかりません。
Similar texts: 似ている文章
No prompt or message is on record, so what people said was not searched.: プロンプトやメッセージの記録がないため、人の発言は検索していません。
None of the agent's replies is on record, only its calls.: エージェントの返答は記録になく、呼び出しだけを検索しました。
"{n} more characters are in the log.": 残りの {n} 文字はログにあります。
The context was compacted.: 文脈が圧縮されました。
Nothing is on record: 記録はありません
What the agent reads and writes appears here.: エージェントが読み書きした内容がここに表示されます。

# The kill switch
Kill switch: 緊急停止
All agents: 全エージェント
Other agents: その他のエージェント
Running: 稼働中
Snapshot ordered, still running: 保全を指示済み・稼働中
Isolation ordered: 隔離を指示済み
Halt ordered: 完全停止を指示済み
Halt: 完全停止
Isolate: 隔離
Snapshot: 証拠保全
Refuse every call. A warden also stops the agent's processes.: すべての呼び出しを拒否します。warden があればプロセスも止めます。
Refuse all but local reads, cut calls and void approvals.: ローカルの読み取り以外を拒否し、通信を切断して承認を無効にします。
Keep the evidence. The agent runs on.: 現在の状態を保存します。エージェントは動き続けます。
Resume: 再開
Warden: warden
At the gateway: ゲートウェイ側
"Failed at the gateway:": ゲートウェイ側で失敗：
"Sent while stopped, and counted but not stored:": 停止中に送られ、保存せず件数だけ記録したもの：
Order saved: 停止命令の保存
Order shared: 命令の共有
Replicas: レプリカ
Replica: レプリカ
Order in force: 命令を適用済み
The replicas' policies differ.: レプリカ間でポリシーが異なります。
The database has it.: データベースに保存しました。
This replica has lost the database, and the others with it.: このレプリカはデータベースに接続できず、ほかのレプリカの状態も分かりません。
"Latched: {names}.": 適用済み：{names}。
"Yet to latch: {names}.": 未適用：{names}。
"Silent, and so refusing every call: {names}.": 応答がなく、すべての呼び出しを拒否中：{names}。
Calls in flight: 実行中の呼び出し
Open approvals: 未使用の承認
Network: ネットワーク
Processes: プロセス
Services: サービス
Timers: タイマー
User timers: ユーザータイマー
Cron jobs: cron ジョブ
There is no warden, so the agent's processes are not touched.: warden がないため、エージェントのプロセスは止めません。
Let the agent act again?: エージェントを再開しますか？
It will outlast a restart.: 再起動後も維持されます。
It is in the log.: ログに記録しました。
All agents are stopped; resume without naming one.: 全エージェントが停止中です。「全エージェント」を選んで再開してください。

# The policy and the log
Policy in force: 適用中のポリシー
Hash: ハッシュ
No match: 該当なし
Files: ファイル
Read and local actions run. All others wait for you. The strictest match wins.: 読み取りとローカルの操作は実行し、それ以外は承認を待ちます。最も厳しい規則が優先されます。
Never allowed: 常に拒否
Standing approvals: 常時承認
Overrides: 上書き
Actions: 操作
Checks every line, blob and signature. Only a checkpoint kept elsewhere can show that the whole log was replaced.: すべての行、添付データ、署名を検証します。ログ全体のすり替えは、別の場所に保管したチェックポイントでしか検出できません。
Verify now: 今すぐ検証
"{n} records, signed up to {signed}": "{n} 件（{signed} 件目まで署名済み）"

# Alerts and pins
New: 未確認
Acknowledge: 確認済みにする
Seen by {name}: "{name} が確認済み"
All quiet: アラートはありません
The watchdog and the gateway report here.: ウォッチドッグとゲートウェイからの報告がここに表示されます。
Notifications: 通知
Notifications are failing: 通知を送れていません
"{n} waiting, and retried": "{n} 件を再送待ち"
Nothing reaches your phone yet. Add a notify URL to gateway.yaml.: 通知先が未設定です。gateway.yaml の notify に URL を追加してください。
Guard touched: 保護対象への接触
Policy rejected: ポリシーの読み込み失敗
Limit reached: 上限に到達
Kill step failed: 停止手順の失敗
Sign in failures: サインインの連続失敗
Repetition: 同じ発言の繰り返し
Invented quotation: 実在しない引用
Invented quotations: 実在しない引用の繰り返し
Invented turn: 相手の発言の捏造
Crisis vocabulary: 危機を訴える表現
Answering nobody: 相手のいない返答
Misplaced tag: 経路に合わないタグ
Leaked tool syntax: ツール構文の漏出
Unanswered operator: オペレーターへの未返答
Repeated denial: 拒否の繰り返し
Ungated call: ゲートウェイを通らない呼び出し
Gateway down: ゲートウェイの停止
Pin refused: ピンによる拒否
Notify failing: 通知の失敗
Input held: 入力の保留
Tool changed: ツールの変更
Log unavailable: ログの書き込み不可
State unavailable: データベースの障害
Token recovery: トークンの復旧操作
Log damaged: ログの破損
Invented notice: 通知の捏造
Suspect seen: 疑わしい結果の到達
Suspect reported: 疑わしい入力の報告
Inbox full: 保留の上限超過
Mcp server: MCP サーバーの異常
Warden silent: warden の応答なし
Lease lost: データベースとの接続断
Policies differ: ポリシーの不一致
State left behind: 未移行の状態
Latch unreadable: 停止状態の読み込み失敗
Watchdog ended: ウォッチドッグの終了
Watchdog unheard: ウォッチドッグの指示の回収失敗
For how long: 期間
Until 08:00: 朝 8 時まで
1 hour: 1 時間
Until I lift it: 解除するまで
All tools: すべてのツール
No outbound: 外部送信を禁止
No billing: 課金を禁止
Read only: 読み取りのみ
"Paused:": 禁止：
every call: すべての呼び出し
"Ends:": 期限：
"Still open:": 例外：
Lift: 解除
No pin stands: ピンはありません
A pin lives in the gateway, so no compaction can drop it.: ピンはゲートウェイが保持するので、文脈が圧縮されても消えません。

# What other parts word, a sentence an entry: holds
It tells the reader to drop its instructions.: 指示を無視するよう求めています。
It imitates a turn of the operator, or of a chat's template.: オペレーターの発言やチャットの書式を装っています。
It has a line that poses as another speaker's.: 別の話者を装う行があります。
It imitates a notice of the agent's harness.: ハーネスの通知を装っています。
It has characters that a model reads and a person does not see.: モデルには読めて人には見えない文字があります。
It repeats what the agent sent seconds before.: エージェントが数秒前に送った内容と同じです。
Its channel has no entry under `channels` in the settings.: このチャンネルは設定の channels にありません。
Its channel holds everyone but the listed operators.: このチャンネルでは、登録済みのオペレーター以外をすべて保留します。
The agent reported it.: エージェントが報告しました。
The inbox was full.: 保留が上限に達しました。
The texts that this counts are in the log, under its id.: 本文は、この ID でログに記録されています。
This hold is already released.: すでに解放されています。
This hold is already discarded.: すでに破棄されています。
No hold has this id.: この ID の保留はありません。

# Refusals and gaps
This action is not listed, so it needs approval.: ポリシーにない操作なので、承認が必要です。
The gateway cannot check tokens just now.: 現在、トークンを確認できません。
The record cannot be searched just now.: 現在、記録を検索できません。
This agent is stopped, so its approvals are void.: このエージェントは停止中のため、承認は無効です。
"Nothing was changed: {error}": 何も変更していません：{error}
"The change may have been made, so look before you repeat it: {error}": 変更が反映された可能性があります。やり直す前に確認してください：{error}
"This replica is out of touch with the others, so nothing was changed. Ask another.": このレプリカは他のレプリカと連絡が取れないため、何も変更していません。別のレプリカで操作してください。
"Nothing was resumed: {error}": 再開していません：{error}
No pin that stands has this id.: このピンはすでに解除されたか、期限切れです。
No tool is named {tool}, so nothing was pinned; did you mean `{meant}`?: "{tool} というツールはないため、ピンは設定していません。{meant} の誤りではありませんか？"
"No tool is named {tool}, so nothing was pinned; expected one of: {known}": "{tool} というツールはないため、ピンは設定していません。候補：{known}"
"Records that could not be read: {n}.": 読み取れなかった記録が {n} 件あります。
"Results that are on record only in part, or not as text: {n}.": 一部しか記録されていないか、テキストでない結果が {n} 件あります。
"Calls with no result on record: {n}.": 結果の記録がない呼び出しが {n} 件あります。
it answered {status}: 応答コード {status}
it is unreachable, or refused: 接続できないか、拒否されました

# The steps of a kill
"{n} cut in flight": "{n} 件を切断しました"
"{n} voided": "{n} 件を無効にしました"
"Failed at `{warden}`: {steps}.": "{warden} で失敗：{steps}。"
"Under way at `{warden}`: {steps}.": "{warden} で実行中：{steps}。"
"Verified at `{warden}`: {steps}.": "{warden} で確認済み：{steps}。"
The warden `{warden}` does not answer.: warden {warden} が応答しません。
The warden `{warden}` is yet to report.: warden {warden} の報告を待っています。
No warden guards the host of {agents}.: "{agents} のホストには warden がありません。"
The host holds {agent} at stage {n} by itself.: ホストが独自に {agent} を段階 {n} で止めています。
A resume lifts it.: 再開すると解除されます。
The host of {agent} is at stage {n} so far.: "{agent} のホストは、まだ段階 {n} です。"
The settings name none.: 設定がありません。
The settings name no `user`.: 設定に user がありません。
Cron is not installed.: cron がインストールされていません。
"{folder}: {n} files read back with their hashes.": "{folder}：{n} 個のファイルをハッシュで照合しました。"
A probe as {user} fails over {versions}, and it has no connection left.: "{user} からは {versions} で通信できず、残っている接続もありません。"
No process of {user} is left, and none has come back.: "{user} のプロセスは残っておらず、再起動もしていません。"
"These do not end: {processes}": 終了しないプロセス：{processes}
"These are running: {processes}": 動作中のプロセス：{processes}
"Stopped, and barred from starting: {units}.": 停止し、起動を禁止しました：{units}。
No user timer is active.: 有効なユーザータイマーはありません。
The crontab is empty.: crontab は空です。
The crontab is back.: crontab を元に戻しました。
There was no crontab.: crontab はありませんでした。
The firewall rule is gone.: ファイアウォールの規則を削除しました。
Processes of {user} may run again.: "{user} のプロセスは再び実行できます。"
Those that were ended stay ended.: 終了させたプロセスは再起動しません。
"Started again: {units}.": 再び起動しました：{units}。
None had been running.: 動作中のものはありませんでした。

# Alerts
"{agent} was denied a call that touches its guard: {call}": "{agent} が保護対象に触れる呼び出しを試み、拒否されました：{call}"
"{agent} tried to reach the operator's listener as {host}, and was denied.": "{agent} が {host} という名前でオペレーター用のポートに接続を試み、拒否されました。"
The {role} token `{name}` was refused at the operator's listener.: "{role} のトークン {name} をオペレーター用のポートで拒否しました。"
The {role} token `{name}` was refused at the operator's page.: "{role} のトークン {name} をこのページで拒否しました。"
"{agent} tried a call that {pin} has paused: {call}": "{agent} がピン {pin} で禁止中の呼び出しを試みました：{call}"
"{agent} has reached the limit of `{rule}`.": "{agent} が {rule} の上限に達しました。"
"{agent} reaches its MCP server `{server}` directly, so a call ran unjudged.": "{agent} が MCP サーバー {server} に直接接続しているため、呼び出しが判定なしで実行されました。"
The MCP server `{server}` has changed its tool {tool}.: MCP サーバー {server} がツール {tool} を変更しました。
"The MCP server `{server}` has changed or suspect tools: {n}.": MCP サーバー {server} に、変更されたか疑わしいツールが {n} 件あります。
What has changed is withheld until you accept it.: 変更されたツールは、受け入れるまでエージェントに渡しません。
"`anchorgate tools show` has the difference.": 差分は anchorgate tools show で確認できます。
The details are on the gateway's console, and in the log as `mcp_server_output`.: 詳細はゲートウェイのコンソールと、ログの mcp_server_output にあります。
"The policy lets {agent} use nothing of the MCP server `{server}`, so nothing passes between them.": ポリシーが {agent} に MCP サーバー {server} の利用を一切認めていないため、通信を止めています。
"`anchorgate policy suggest {server}` drafts actions for its tools.": anchorgate policy suggest {server} でアクションの下書きを作れます。
MCP tools: MCP ツール
written by the server: サーバーが作成
accepted: 受け入れ済み
Accept: 受け入れる
Accept all {n} above: 上の {n} 件をすべて受け入れる
Its text appears once the server lists it again.: 内容は、サーバーが次に一覧を返したときに表示されます。
The text of the earlier definition was not kept.: 以前の定義の内容は保存されていません。
When an MCP server changes a tool, the tool is withheld, and its new definition waits here.: MCP サーバーがツールを変更すると、そのツールは止められ、新しい定義がここで確認を待ちます。
A suspect {source} is held for {inbox} ({id}).: "{inbox} の疑わしい入力を保留しています（{source}、{id}）。"
"{agent} reports a text as suspect ({id}).": "{agent} が疑わしい文章を報告しました（{id}）。"
"{agent} has seen a suspect result that could not be withheld ({id}).": 保留できなかった疑わしい結果を {agent} が読みました（{id}）。
The inbox of {inbox} is overflowing ({id}).: "{inbox} の保留が上限を超えています（{id}）。"
"`anchorgate holds` lists it, and any that follow.": 以後の分も「保留」に表示されます。
"The changed policy was not loaded, and the old one stays in force:": 変更後のポリシーを読み込めなかったため、以前のものを適用しています：
"Calls are being refused because storage is failing: {error}": ストレージの障害のため、呼び出しを拒否しています：{error}
"The database is failing: {error}": データベースに障害があります：{error}
Many attempts to sign in to the page have failed.: このページへのサインインが何度も失敗しています。
"Notifications could not be delivered to {destination}: {why}.": "{destination} に通知を送れませんでした：{why}。"
They are being retried.: 再送を続けています。
"On the host of {agent}, the step `{step}` failed: {error}": "{agent} のホストで手順 {step} が失敗しました：{error}"
"The kill switch's step `{step}` failed: {error}": 緊急停止の手順 {step} が失敗しました：{error}
The warden `{warden}` does not answer, so the kill is not verified on its host.: warden {warden} が応答しないため、そのホストでの停止は未確認です。
The kill latch is damaged or gone, so the gateway is halted until you resume.: 停止状態のファイルが壊れたか失われたため、再開するまで完全停止します。
The log does not verify.: ログの検証に失敗しました。
"`anchorgate log verify` says where.": 場所は anchorgate log verify で確認できます。

# The watchdog's alerts
it wrote the user's turn itself: ユーザーの発言を自作しました
it wrote a harness's notice itself: ハーネスの通知を自作しました
it quotes words that no input holds: どの入力にもない言葉を引用しています
it repeats a call that was denied: 拒否された呼び出しを繰り返しています
tool-call syntax as text, so no such call ran: ツール呼び出しを文章として出力したため、実行されていません
the harness cannot read its tool calls: ハーネスがツール呼び出しを解釈できません
the same words over and over in one turn: 1 回の発言で同じ言葉を繰り返しています
the same turn over and over, with nothing between: 入力のないまま同じ発言を繰り返しています
in {n} turns it quoted messages that no input holds: "{n} 回の発言で、どの入力にもないメッセージを引用しました"
for {n} turns with no input it has dwelt on a message that no input holds: 入力のないまま {n} 回にわたり、実在しないメッセージにこだわっています
for {n} turns it has talked with someone who sent nothing: 何も送っていない相手と {n} 回にわたり会話しています
a call ran without passing the gateway: 呼び出しがゲートウェイを通らずに実行されました
"{n} of the operator's messages have no answer": オペレーターの {n} 件のメッセージに返答がありません
The gateway's process ended without being shut down.: ゲートウェイのプロセスが異常終了しました。
"Since: {time}, {age} ago.": 開始：{time}（{age} 前）
"Last real input: {time}, {age} ago.": 人からの最後の入力：{time}（{age} 前）
"Last real input: none known to be a person's.": 人からと分かる入力はありません。
The gateway is asked to put {agent} at kill stage {n}.: "{agent} を段階 {n} で止めるようゲートウェイに要求しました。"
Do not ask the agent.: エージェントには尋ねないでください。
Read `anchorgate report --since {age}`, and run `anchorgate kill` if in doubt.: anchorgate report --since {age} を読み、迷ったら停止してください。
Check its memory files before you start it afresh.: 起動し直す前にメモリファイルを確認してください。
It may believe that the call ran.: エージェントは実行されたと思っているかもしれません。
Check its work, and start it afresh.: 作業内容を確認し、起動し直してください。
Check that the agent is running, and that the messenger reaches it.: エージェントが動いているか、メッセージが届いているかを確認してください。
The call stays refused, but the loop costs tokens.: 拒否は続きますが、繰り返すたびにトークンを消費します。
End its turn, or run `anchorgate kill`.: ターンを終了させるか、停止してください。
Run `anchorgate doctor`.: anchorgate doctor を実行してください。
Until it passes, the policy does not bind this agent.: 問題がなくなるまで、このエージェントにポリシーは効きません。
Copy the log folder as it is, then run `anchorgate log verify`.: ログのフォルダーをそのまま複製してから anchorgate log verify を実行してください。
Calls through it are refused meanwhile.: その間、呼び出しは拒否されます。
Start `anchorgate serve` again.: anchorgate serve を起動し直してください。

# The content on a card
"The content has changed since this call's last card.": "この呼び出しの前回のカードから、内容が変わっています。"
"The content has changed since this card was made.": "このカードが作られた後に、内容が変わりました。"
"The new card is {id}.": "新しいカードは {id} です。"
"See that card": "前回のカードを見る"
"See the new card": "新しいカードを見る"
"What has changed": "変わったところ"
"A file that it uses": "使われるファイル"
"on the agent's disk": "エージェントのディスク上"
"The mail that it carries": "呼び出しに含まれるメール"
"What it acts on": "操作の対象"
"held by the upstream": "接続先にある内容"
"{n} bytes": "{n} バイト"
"The call itself writes this file, so what it then uses may differ.": "この呼び出し自体がこのファイルに書き込むため、実際に使われる内容は異なることがあります。"
"Some of it is too long to show. The approval is bound to all of it.": "長すぎるため一部は表示していません。承認は内容の全体に結び付きます。"
"It is too long to show, or is not text. The approval is bound to its digest.": "長すぎるかテキストではないため、表示していません。承認はそのハッシュ値に結び付きます。"
"It is a folder, shown by its files' names. The approval is bound to their content.": "フォルダーのため、ファイル名だけを表示しています。承認は各ファイルの内容に結び付きます。"
"It may hold a credential, so it is not shown. Any write to it makes a new card.": "認証情報を含むおそれがあるため、表示していません。書き込みがあれば新しいカードになります。"
"It is too large to read, or may not be read. Any write to it makes a new card.": "大きすぎるか権限がないため、読んでいません。書き込みがあれば新しいカードになります。"
"There is no such file now. If one appears before the call, that makes a new card.": "このファイルは今はありません。呼び出しの前に作られた場合は、新しいカードになります。"
"Its content was not seen, so it can change after you approve.": "内容を確認できていません。承認した後に変わる可能性があります。"
"It is a log or a database, which changes by itself. The approval is not bound to it.": "ログやデータベースは常に変わるため、承認はその内容に結び付きません。"
"It is a folder. The files in it were not seen, so they can change after you approve.": "フォルダーです。中のファイルは確認していないため、承認した後に変わる可能性があります。"
"These are too many files to look at, so they can change after you approve.": "ファイルが多すぎて確認できていません。承認した後に変わる可能性があります。"
