# Anchorgate's settings. Every one has a default, and a saved change is loaded within a second.

# How long a call waits for your approval before it is answered "pending, not run".
wait: 20s

# The services that your agent calls. Its tool then uses http://127.0.0.1:8470/proxy/NAME as its base URL
# and its gateway token as its key. ${NAME} is read from the gateway's environment,
# and ${file:PATH} from a file.
upstreams:
#  mail:
#    url: https://mail.example/v1
#    headers:
#      Authorization: "Bearer ${MAIL_TOKEN}"

# Where you hear of waiting approvals and alerts, as Apprise URLs.
notify:
#  - "${NOTIFY_URL}"
