-- A bare query writes a table named after its file.
select
  city,
  {{> order_totals }}
from transforms.order_shipping
group by city
