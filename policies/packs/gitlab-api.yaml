urls: ["https://gitlab.*"]
routes: apis/gitlab.yaml
