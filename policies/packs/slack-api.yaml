urls: ["https://slack.com/api", "https://*.slack.com/api", "https://slack-gov.com/api"]
routes: apis/slack.yaml
