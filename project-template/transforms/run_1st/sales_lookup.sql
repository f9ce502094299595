create or replace table transforms.sales_lookup as
select order_number, item_sk, ship_to_customer_sk, quantity
from raw_sales
where status = 'shipped';
