schema: transforms
