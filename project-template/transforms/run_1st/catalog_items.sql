create or replace table transforms.catalog_items as
select item_sk, item, price
from raw_items;
