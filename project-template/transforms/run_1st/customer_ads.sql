create or replace table transforms.customer_ads as
select customer_sk, count(*) as ad_clicks
from raw_ad_clicks
group by customer_sk;
