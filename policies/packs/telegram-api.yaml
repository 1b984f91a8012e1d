urls: ["https://api.telegram.org/bot*"]
routes: apis/telegram.yaml
