urls: ["https://gmail.googleapis.com"]
routes: apis/gmail.yaml
