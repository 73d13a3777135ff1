return wound() + wound();
