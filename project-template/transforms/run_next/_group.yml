schedule: { at: "09:00" }
