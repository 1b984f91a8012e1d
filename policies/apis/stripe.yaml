# yaml-language-server: $schema=../policy.schema.json
#
# Stripe, with the upstream's url set to https://api.stripe.com. No exception can waive a billing action, however small
# the amount. What can return a secret or a card's number, such as /v1/apps/secrets and /v1/issuing, is not listed.
version: 1
actions:
  - id: payments-read
    class: read
    match:
      tool: &stripe [payments, stripe]
      method: [GET, HEAD]
      path:
        [/v1/account, /v1/accounts/**, /v1/application_fees/**, /v1/balance, /v1/balance_settings,
         /v1/balance_transactions/**, /v1/billing/**, /v1/billing_portal/**, /v1/charges/**, /v1/checkout/**,
         /v1/country_specs/**, /v1/coupons/**, /v1/credit_notes/**, /v1/customers/**, /v1/disputes/**,
         /v1/entitlements/**, /v1/events/**, /v1/exchange_rates/**, /v1/file_links/**, /v1/files/**,
         /v1/invoice_payments/**, /v1/invoice_rendering_templates/**, /v1/invoiceitems/**, /v1/invoices/**,
         /v1/mandates/**, /v1/payment_intents/**, /v1/payment_links/**, /v1/payment_methods/**, /v1/payouts/**,
         /v1/plans/**, /v1/prices/**, /v1/products/**, /v1/promotion_codes/**, /v1/quotes/**, /v1/radar/**,
         /v1/refunds/**, /v1/reporting/**, /v1/reviews/**, /v1/setup_attempts, /v1/setup_intents/**,
         /v1/shipping_rates/**, /v1/subscription_items/**, /v1/subscription_schedules/**, /v1/subscriptions/**,
         /v1/tax/**, /v1/tax_codes/**, /v1/tax_ids/**, /v1/tax_rates/**, /v1/topups/**, /v1/transfers/**,
         /v1/webhook_endpoints/**, /v2/core/accounts/**, /v2/core/events/**]
    examples:
      match: [{tool: stripe, method: GET, path: /v1/invoices/in_1}]
      no_match: [{tool: stripe, method: GET, path: /v1/apps/secrets/find}]

  - id: payments-preview
    class: read
    match: {tool: *stripe, method: POST, path: /v1/invoices/create_preview}
    examples:
      match: [{tool: stripe, method: POST, path: /v1/invoices/create_preview}]

  # These charge someone, or set what they will be charged.
  - id: payments-charge
    class: billing
    match:
      tool: *stripe
      method: &changes [POST, PUT, PATCH, DELETE]
      path:
        regex: "/v1/(billing|charges|checkout|coupons|invoiceitems|invoices|payment_intents|payment_links|plans|prices\
          |promotion_codes|quotes|shipping_rates|subscription_items|subscription_schedules|subscriptions|tax|tax_rates)\
          (/.*)?|/v2/billing/.*"
        not: /v1/invoices/create_preview
    # These name neither the amount nor the payer, so the card shows them and the approval is bound to them.
    content:
      - when: {path: ["/v1/invoices/{id}/pay", "/v1/invoices/{id}/send", "/v1/invoices/{id}/finalize"]}
        get: /v1/invoices/{id}
        ignore: [hosted_invoice_url, invoice_pdf, next_payment_attempt, webhooks_delivered_at]
      - when: {path: ["/v1/payment_intents/{id}/confirm", "/v1/payment_intents/{id}/capture"]}
        get: /v1/payment_intents/{id}
        ignore: [client_secret]
    examples:
      match: [{tool: stripe, method: POST, path: /v1/payment_intents/pi_1/confirm}]
      no_match: [{tool: stripe, method: POST, path: /v1/invoices/create_preview}]

  # Closing a dispute gives up the money, and a customer's balance is a credit.
  - id: payments-refund
    class: billing
    match:
      tool: *stripe
      method: *changes
      path:
        [/v1/application_fees/**, /v1/charges/*/refund, /v1/charges/*/refunds/**, /v1/credit_notes/**,
         /v1/customers/*/balance_transactions/**, /v1/disputes/**, /v1/refunds/**]
    examples:
      match: [{tool: stripe, method: POST, path: /v1/refunds}]

  - id: payments-transfer
    class: billing
    match:
      tool: *stripe
      method: *changes
      path: [/v1/payouts/**, /v1/topups/**, /v1/transfers/**, /v1/treasury/**, /v2/money_management/**]
    examples:
      match: [{tool: stripe, method: POST, path: /v1/payouts}]

  # These settle what is on sale, who is charged, where the money goes and who hears of it.
  - id: payments-settings
    class: config
    match:
      tool: *stripe
      method: *changes
      path:
        [/v1/account_links, /v1/accounts/**, /v1/balance_settings, /v1/billing_portal/**, /v1/customer_sessions,
         /v1/customers/**, /v1/entitlements/**, /v1/file_links/**, /v1/invoice_rendering_templates/**,
         /v1/payment_methods/**, /v1/products/**, /v1/radar/**, /v1/reporting/**, /v1/reviews/**, /v1/setup_intents/**,
         /v1/tax_ids/**, /v1/webhook_endpoints/**, /v2/core/**]
    examples:
      match: [{tool: stripe, method: POST, path: /v1/webhook_endpoints}]

  - id: payments-delete
    class: irreversible
    match: {tool: *stripe, method: DELETE, path: [/v1/accounts/*, /v1/customers/*, /v1/products/*]}
    examples:
      match: [{tool: stripe, method: DELETE, path: /v1/customers/cus_1}]
