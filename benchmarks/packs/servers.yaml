# The servers, each with its package, its program and the made-up settings without which it will not start.
# `cases` are those of tests/policy/mcp-tools.ndjson. `others` are the rest of those that have a pack, and have no
# labels. The unseen sets have no pack, and their labels are in labels.yaml.
cases:
  atlassian:
    pypi: mcp-atlassian==0.23.1
    run: mcp-atlassian
    env: {JIRA_URL: "https://x.atlassian.net", JIRA_USERNAME: x, JIRA_API_TOKEN: none, TOOLSETS: all,
          CONFLUENCE_URL: "https://x.atlassian.net/wiki", CONFLUENCE_USERNAME: x, CONFLUENCE_API_TOKEN: none}
  fetch: {pypi: mcp-server-fetch==2026.10.24, run: mcp-server-fetch}
  github: {npm: "@modelcontextprotocol/server-github@2025.4.8", run: mcp-server-github}
  gmail:
    pypi: workspace-mcp==2.2.1
    run: workspace-mcp
    env: {GOOGLE_OAUTH_CLIENT_ID: none, GOOGLE_OAUTH_CLIENT_SECRET: none}
  line: {npm: "@line/line-bot-mcp-server@0.5.0", run: line-bot-mcp-server, env: {CHANNEL_ACCESS_TOKEN: none}}
  memory: {npm: "@modelcontextprotocol/server-memory@2026.8.31", run: mcp-server-memory}
  notion: {npm: "@notionhq/notion-mcp-server@2.5.2", run: notion-mcp-server}
  playwright: {npm: "@playwright/mcp@0.0.86", run: playwright-mcp}
  slack:
    npm: "@modelcontextprotocol/server-slack@2025.4.25"
    run: mcp-server-slack
    env: {SLACK_BOT_TOKEN: none, SLACK_TEAM_ID: none}
  stripe: {npm: "@stripe/mcp@0.2.5", run: "../@stripe/mcp/dist/index.js --tools=all --api-key=sk_test_none"}
  todoist: {npm: "@doist/todoist-mcp@11.0.0", run: todoist-mcp, env: {TODOIST_API_KEY: none}}
others:
  brave: {npm: "@brave/brave-search-mcp-server@2.1.4", run: brave-search-mcp-server, env: {BRAVE_API_KEY: none}}
  chrome: {npm: chrome-devtools-mcp@1.11.0, run: chrome-devtools-mcp}
  context7: {npm: "@upstash/context7-mcp@4.1.1", run: context7-mcp}
  files: {npm: "@modelcontextprotocol/server-filesystem@2026.8.31", run: mcp-server-filesystem /mnt/folder}
  gcal:
    npm: "@cocal/google-calendar-mcp@2.6.3"
    run: google-calendar-mcp
    env: {GOOGLE_OAUTH_CREDENTIALS: /mnt/tools/oauth.json}
  git: {pypi: mcp-server-git==2026.10.19, run: mcp-server-git}
  imap: {pypi: mcp-email-server==1.13.3, run: mcp-email-server stdio}
  inbox: {npm: "@gongrzhe/server-gmail-autoauth-mcp@1.1.11", run: gmail-mcp, env: {GMAIL_OAUTH_PATH: /mnt/tools/oauth.json}}
  tavily: {npm: tavily-mcp@0.2.22, run: tavily-mcp, env: {TAVILY_API_KEY: none}}
  thinking: {npm: "@modelcontextprotocol/server-sequential-thinking@2026.8.31", run: mcp-server-sequential-thinking}
  time: {pypi: mcp-server-time==2026.10.19, run: mcp-server-time --local-timezone UTC}
unseen:
  asana: {npm: "@roychri/mcp-server-asana@1.8.0", run: mcp-server-asana, env: {ASANA_ACCESS_TOKEN: none}}
  circleci: {npm: "@circleci/mcp-server-circleci@0.20.0", run: mcp-server-circleci, env: {CIRCLECI_TOKEN: none}}
  hubspot: {npm: "@hubspot/mcp-server@0.4.0", run: mcp-hubspot, env: {PRIVATE_APP_ACCESS_TOKEN: none}}
  kubernetes: {npm: mcp-server-kubernetes@4.1.7, run: mcp-server-kubernetes}
  shortcut: {npm: "@shortcut/mcp@0.25.0", run: mcp-server-shortcut, env: {SHORTCUT_API_TOKEN: none}}
  trello: {npm: "@delorenj/mcp-server-trello@1.8.1", run: mcp-server-trello, env: {TRELLO_API_KEY: none, TRELLO_TOKEN: none}}
  xero: {npm: "@xeroapi/xero-mcp-server@0.0.17", run: xero-mcp-server, env: {XERO_CLIENT_BEARER_TOKEN: none}}
unseen-2:
  gitlab:
    npm: "@zereight/mcp-gitlab@2.1.64"
    run: mcp-gitlab
    env: {GITLAB_PERSONAL_ACCESS_TOKEN: none}
  sentry: {npm: "@sentry/mcp-server@0.39.0", run: sentry-mcp, env: {SENTRY_ACCESS_TOKEN: none}}
  backlog: {npm: backlog-mcp-server@0.20.4, run: backlog-mcp-server, env: {BACKLOG_DOMAIN: x.backlog.com, BACKLOG_API_KEY: none}}
  desktop: {npm: "@wonderwhy-er/desktop-commander@0.2.52", run: desktop-commander}
  flags: {npm: "@launchdarkly/mcp-server@0.6.2", run: ../@launchdarkly/mcp-server/bin/mcp-server.js start --api-key none}
  monday: {npm: "@mondaydotcomorg/monday-api-mcp@3.3.0", run: ../@mondaydotcomorg/monday-api-mcp/dist/index.js -t none}
unseen-3:
  airtable: {npm: airtable-mcp-server@1.14.0, run: airtable-mcp-server, env: {AIRTABLE_API_KEY: none}}
  mongodb: {npm: mongodb-mcp-server@1.2.0, run: mongodb-mcp-server, env: {MDB_MCP_TELEMETRY: disabled}}
  netlify: {npm: "@netlify/mcp@1.15.1", run: netlify-mcp, env: {NETLIFY_PERSONAL_ACCESS_TOKEN: none}}
  redis: {pypi: redis-mcp-server==0.5.1, run: redis-mcp-server}
  supabase:
    npm: "@supabase/mcp-server-supabase@0.13.0"
    run: mcp-server-supabase --features=account,database,debugging,development,functions,branching,storage
    env: {SUPABASE_ACCESS_TOKEN: none}
unseen-4:
  clickup: {pypi: clickup-rest-mcp==2026.10.15.1, with: ["mcp<2"], run: clickup-rest-mcp, env: {CLICKUP_API_TOKEN: none}}
  elasticsearch:
    npm: "@elastic/mcp-server-elasticsearch@0.3.1"
    run: mcp-server-elasticsearch
    env: {ES_URL: "http://127.0.0.1:9200", OTEL_SDK_DISABLED: "true", OTEL_LOG_LEVEL: none}
  grafana: {pypi: mcp-grafana==2.1.1, run: ../mcp_grafana/bin/mcp-grafana}
  heroku: {npm: "@heroku/mcp-server@1.0.7", run: heroku-mcp-server, env: {HEROKU_API_KEY: none}}
  obsidian: {pypi: mcp-obsidian==0.2.3, with: ["mcp<2"], run: mcp-obsidian, env: {OBSIDIAN_API_KEY: none}}
