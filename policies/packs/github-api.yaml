urls: ["https://api.github.com", "https://api.*.ghe.com", "https://github.*/api/v3"]
routes: apis/github.yaml
