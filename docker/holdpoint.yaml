# The configuration of the containers in docker-compose.yml.
# Add your connections here. Mailpit delivers nothing; read its mail at http://127.0.0.1:8025.
connections:
  mail:
    type: smtp
    url: smtp://mailpit:1025
    from: holdpoint@example.test
    receipts: { type: mailpit, url: "http://mailpit:8025" }
ledger: "${LEDGER_URL}"
temporal: { address: "temporal:7233", uiUrl: "http://127.0.0.1:8233" }
# Compose publishes the port on loopback only. Until you name tokens here, each new container makes one:
# docker compose exec holdpoint cat .holdpoint/api-token
api: { host: 0.0.0.0, port: 7420, hosts: [holdpoint] }
# For a Prometheus on the Compose network. The port is not published.
metrics: { host: 0.0.0.0, port: 9464 }
