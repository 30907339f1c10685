# A local stack: Apache Kafka, Redis and the service. Nothing here has a
# password, so every port is published on loopback only. See docs/install.md.
name: tweetner

x-service: &service
  restart: unless-stopped
  read_only: true
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

x-settings: &settings
  TWEETNER_BROKERS: kafka:19092
  TWEETNER_REDIS: redis://redis:6379
  TWEETNER_HTTP: 0.0.0.0:8080
  TWEETNER_UI: ${TWEETNER_UI:-false}

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 6
      # Containers reach the broker at kafka:19092, and the host at 127.0.0.1:9092.
      KAFKA_LISTENERS: STACK://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      # One broker holds one copy of each internal topic.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    # The service refills Redis from its model, so nothing is saved.
    command: [redis-server, --save, ""]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  tweetner:
    <<: *service
    build: {context: ., target: cpu}
    environment: *settings
    ports: ["127.0.0.1:8080:8080"]

  # A second replica in the same group, on an NVIDIA card.
  tweetner-gpu:
    <<: *service
    profiles: [gpu]
    build: {context: ., target: gpu}
    environment:
      <<: *settings
      TWEETNER_DEVICE: gpu
    ports: ["127.0.0.1:8081:8080"]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

volumes:
  kafka:
