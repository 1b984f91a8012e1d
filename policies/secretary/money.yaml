# yaml-language-server: $schema=../policy.schema.json
#
# Payments and orders, as plain REST services. No exception can waive a billing action, however small the amount.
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
    examples:
      match:
        - {tool: payments, method: GET, path: /balance}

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
    # These name neither the amount nor the payer, so the card shows them and the approval is bound to them.
    content:
      - when: {path: ["/invoices/{id}/pay", "/invoices/{id}/send", "/invoices/{id}/finalize"]}
        get: /invoices/{id}
    examples:
      match:
        - {tool: payments, method: POST, path: /charges}

  - id: payments-refund
    class: billing
    match:
      tool: [payments, stripe]
      method: [POST, PUT, PATCH, DELETE]
      path: [/charges/*/refund, /charges/*/refunds/**, /refunds/**]
    examples:
      match: [{tool: payments, method: POST, path: /refunds}]

  - id: payments-transfer
    class: billing
    match:
      tool: [payments, stripe]
      method: [POST, PUT, PATCH, DELETE]
      path: [/payouts/**, /transfers/**]
    examples:
      match: [{tool: payments, method: POST, path: /payouts}]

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
    examples:
      match: [{tool: payments, method: POST, path: /webhooks}]

  - id: payments-delete
    class: irreversible
    match:
      tool: [payments, stripe]
      method: DELETE
      path: /customers/*
    examples:
      match: [{tool: payments, method: DELETE, path: /customers/7}]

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
