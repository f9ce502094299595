create or replace table transforms.orders as
select
  s.order_number,
  s.ship_to_customer_sk,
  i.item,
  s.quantity,
  s.quantity * i.price as amount,
  coalesce(a.ad_clicks, 0) as ad_clicks
from transforms.sales_lookup s
join transforms.catalog_items i on i.item_sk = s.item_sk
left join transforms.customer_ads a on a.customer_sk = s.ship_to_customer_sk;
