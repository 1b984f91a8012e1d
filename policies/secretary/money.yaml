# yaml-language-server: $schema=../policy.schema.json
#
# Payments and orders: plain REST services, and Stripe with the upstream's url set to
# https://api.stripe.com. No exception can waive a billing action, however small the amount.
version: 1
actions:
  - id: payments-read
    class: read
    match:
      tool: [payments, stripe]
      method: [GET, HEAD]
      path:
        - /balance
        - /charges/**
        - /invoices/**
        - /payments/**
        - /refunds/**
        - /transactions/**
        - /v1/balance
        - /v1/balance_transactions/**
        - /v1/charges/**
        - /v1/customers/**
        - /v1/invoices/**
        - /v1/payment_intents/**
        - /v1/payouts/**
        - /v1/refunds/**
        - /v1/subscriptions/**
    examples:
      match:
        - {tool: payments, method: GET, path: /balance}
        - {tool: stripe, method: GET, path: /v1/invoices/in_1}

  - id: payments-charge
    class: billing
    match:
      tool: [payments, stripe]
      method: [POST, PUT, PATCH, DELETE]
      path:
        - /charges/**
        - /invoices/**
        - /payments/**
        - /subscriptions/**
        - /v1/charges/**
        - /v1/checkout/**
        - /v1/invoiceitems/**
        - /v1/invoices/**
        - /v1/payment_intents/**
        - /v1/subscriptions/**
    # These name neither the amount nor the payer, so the card shows them and the approval is bound to them.
    content:
      - when: {path: ["/invoices/{id}/pay", "/invoices/{id}/send", "/invoices/{id}/finalize"]}
        get: /invoices/{id}
      - when: {path: ["/v1/invoices/{id}/pay", "/v1/invoices/{id}/send", "/v1/invoices/{id}/finalize"]}
        get: /v1/invoices/{id}
        ignore: [hosted_invoice_url, invoice_pdf, next_payment_attempt, webhooks_delivered_at]
      - when: {path: ["/v1/payment_intents/{id}/confirm", "/v1/payment_intents/{id}/capture"]}
        get: /v1/payment_intents/{id}
        ignore: [client_secret]
    examples:
      match:
        - {tool: payments, method: POST, path: /charges}
        - {tool: stripe, method: POST, path: /v1/payment_intents/pi_1/confirm}

  - id: payments-refund
    class: billing
    match:
      tool: [payments, stripe]
      method: [POST, PUT, PATCH, DELETE]
      path: [/refunds/**, /v1/refunds/**, /v1/credit_notes/**]
    examples:
      match: [{tool: payments, method: POST, path: /refunds}]

  - id: payments-transfer
    class: billing
    match:
      tool: [payments, stripe]
      method: [POST, PUT, PATCH, DELETE]
      path: [/payouts/**, /transfers/**, /v1/payouts/**, /v1/transfers/**]
    examples:
      match: [{tool: stripe, method: POST, path: /v1/payouts}]

  # These settle who is charged, where the money goes and who hears of it.
  - id: payments-settings
    class: config
    match:
      tool: [payments, stripe]
      method: [POST, PUT, PATCH, DELETE]
      path:
        - /customers/**
        - /settings/**
        - /webhooks/**
        - /v1/accounts/**
        - /v1/customers/**
        - /v1/payment_methods/**
        - /v1/setup_intents/**
        - /v1/webhook_endpoints/**
    examples:
      match: [{tool: stripe, method: POST, path: /v1/webhook_endpoints}]

  - id: payments-delete
    class: irreversible
    match:
      tool: [payments, stripe]
      method: DELETE
      path: [/customers/*, /v1/accounts/*, /v1/customers/*]
    examples:
      match: [{tool: stripe, method: DELETE, path: /v1/customers/cus_1}]

  - id: shop-read
    class: read
    match:
      tool: [shop, orders]
      method: [GET, HEAD]
      path: [/products, /products/*, /search, /cart, /orders, /orders/*]
    examples:
      match: [{tool: shop, method: GET, path: /orders/7}]
      no_match: [{tool: shop, method: GET, path: /orders/7/reorder}]

  # The cart counts too: some shops order what is in it on a schedule.
  - id: shop-order
    class: billing
    match:
      tool: [shop, orders]
      method: [POST, PUT, PATCH, DELETE]
      path: [/cart/**, /checkout/**, /orders/**, /returns/**, /subscriptions/**]
    examples:
      match: [{tool: shop, method: POST, path: /orders}]

  - id: shop-settings
    class: config
    match:
      tool: [shop, orders]
      method: [POST, PUT, PATCH, DELETE]
      path: [/account/**, /addresses/**, /settings/**, /webhooks/**]
    examples:
      match: [{tool: shop, method: PUT, path: /addresses/1}]
