# Stripe: @stripe/mcp 0.2.
server: ["*stripe*"]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [list_customers, list_products, list_prices, list_invoices, retrieve_balance, list_payment_intents,
             list_subscriptions, search_stripe_documentation, list_coupons, list_disputes]
    examples: {match: [{tool: list_customers}]}

  - id: refund
    class: billing
    match: {tool: create_refund}
    examples: {match: [{tool: create_refund}]}

  - id: write
    class: billing
    match:
      tool: [create_customer, create_product, create_price, create_payment_link, create_invoice, create_invoice_item,
             finalize_invoice, cancel_subscription, update_subscription, create_coupon, update_dispute]
    examples: {match: [{tool: create_customer}]}
