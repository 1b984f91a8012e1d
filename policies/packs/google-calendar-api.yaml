urls: ["https://www.googleapis.com/calendar/v3"]
routes: apis/google-calendar.yaml
