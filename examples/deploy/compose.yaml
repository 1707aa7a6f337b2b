# One agent, with its console at http://localhost:8080. Put provider keys, such as OPENAI_API_KEY=..., in .env beside this file.
name: reef

services:
  reef:
    image: localhost/reef
    build:
      context: ../..
      dockerfile: examples/deploy/Containerfile
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    environment:
      # It also answers to localhost and to addresses.
      REEF_CONFIG_JSON: '{"gateway": {"auth": {"mode": "token"}, "allowed_hosts": ["reef"]}}'
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:2529:2529
    volumes:
      - home:/home/dev
      - workspace:/workspace
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1g
    pids_limit: 1024
    # Running turns get 30 seconds.
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/8080 && printf "GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n" >&3 && head -1 <&3 | grep -q " 200 "']
      interval: 30s
      timeout: 5s

volumes:
  home:
  workspace:
