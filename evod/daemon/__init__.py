"""The service: carries values between search, trainers and store."""
