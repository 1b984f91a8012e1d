urls: ["https://graph.microsoft.com"]
routes: apis/outlook.yaml
