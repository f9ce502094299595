select
  item,
  case when price >= {{ vars.premium_price }} then 'premium' else 'everyday' end as band
from raw_items
