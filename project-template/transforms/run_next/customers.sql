create or replace table transforms.customers as
select customer_sk, first_name || ' ' || last_name as name, city
from raw_customers;
