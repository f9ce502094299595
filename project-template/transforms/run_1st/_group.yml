schedule: { at: ["04:00", "12:00"] }
