urls: ["https://api.stripe.com"]
routes: apis/stripe.yaml
