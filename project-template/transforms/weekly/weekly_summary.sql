select
  {{> order_totals }}
from transforms.order_shipping
