urls: ["https://api.twilio.com", "https://api.*.twilio.com"]
routes: apis/twilio.yaml
