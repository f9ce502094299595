count(distinct order_number) as orders,
sum(amount) as revenue
