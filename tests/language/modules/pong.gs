import ping;
