# The words by which drafts.py guesses what an MCP tool does. Two words in a row are joined by `_`.

# Verbs that only look.
reads: >-
  get list search find read fetch retrieve view show describe query lookup count inspect compare diff explain
  peek whoami ls cat grep browse
# These name a thing in `list_update` or `view_post`.
reads_or_things: list view query search
# What a read returns. These count only if the server also says that the tool reads.
findings: >-
  info information status stats statistics details detail history summary overview log logs metrics metadata schema
  usage health tree help docs version size exists check validate preview analyze analyse summarize estimate
  calculate download load report insights range length len members type reader viewer
# The verbs with which the description of a read opens, and the words that may come before one.
describes_a_read: >-
  get list search find read fetch retrieve view show describe query lookup look count inspect compare explain
  return display browse report provide obtain download
fillers: this tool use to will it the a allows allow lets you can used is

# Words for a change, by the class that a draft gives it.
billing: >-
  pay payment payout charge refund purchase buy sell order subscribe subscription invoice bill transfer withdraw
  deposit trade swap book capture void
irreversible: >-
  delete del remove rm drop purge destroy wipe erase truncate clear flush prune reset discard trash empty kill
  terminate overwrite replace cancel expire evict pop revert rollback restore merge unlink cleanup clean forget
config: >-
  configure grant revoke install uninstall enable disable toggle register unregister authorize authenticate login
  logout signin connect disconnect switch use rotate provision deploy redeploy promote scale restart reboot start
  stop pause resume suspend upgrade migrate init initialize setup lock unlock ban kick block unblock activate
  deactivate allow deny impersonate mount drain rebuild reindex
opaque: >-
  run rerun exec execute eval evaluate call invoke trigger apply manage perform do process handle dispatch launch
  spawn request retry build click press type fill drag select navigate open close sync refresh generate crawl
  scrape checkout consume ack acknowledge claim dequeue take
outbound: >-
  send resend post publish unpublish reply respond forward share upload comment invite notify email mail message
  broadcast push pull submit react create add new make insert upsert put patch update edit modify change set unset
  write append prepend save store move copy clone duplicate fork rename import export assign unassign mark flag
  label tag untag link attach detach archive unarchive complete finish resolve reopen approve reject accept decline
  dismiss schedule reschedule join leave follow unfollow like vote star pin unpin watch unwatch unsubscribe mute
  snooze commit release draft increment incr decrement decr enqueue record transition reorder finalize
  confirm fix repair sign backup
# Those of them that are as often the thing that is read, as in `get_comment` or `list_open_orders`.
also_nouns: >-
  payment payout charge refund purchase order subscription invoice bill transfer deposit trade swap book
  trash merge deploy lock block login run call trigger process request build type open sync post reply share upload
  comment invite email mail message broadcast push pull patch update change set store fork import export flag label
  tag link archive schedule like vote star pin watch commit release draft record transition backup claim new use
  checkout
# Those that are a verb wherever they stand.
never_nouns: >-
  delete del remove rm drop purge destroy wipe erase truncate replace pop send mark execute exec eval pay buy
joins: and or then

secrets: >-
  secret secrets password passwords credential credentials token tokens cookie cookies apikey api_key api_keys
  private_key access_key access_keys secret_key env environ environment_variables environment_variable config_vars
  connection_string connection_uri keychain otp kubeconfig

# The names of arguments, or their last words.
urls: >-
  url urls uri uris href link links endpoint webhook host hostname domain website callback proxy dsn
recipients: recipient recipients cc bcc attendees invitees
addresses: email emails address addresses phone number channel
code: sql statement statements script javascript js cypher graphql mutation command commands cmd expression expr argv
code_alone: code source_code python_code js_code code_snippet function func program shell args flags
languages: sql select cypher graphql sparql gremlin sqlite mysql postgres postgresql mssql duckdb bigquery
searches: search searches find keyword keywords question term terms
places: path paths dir directory folder file filename filepath location destination
saving: save output out dest destination download export screenshot
selectors: action operation op method verb subcommand
content: body content text message value values data payload html comment note
