// Prints the partition and value of every record that a KafkaJS group gets, until its input closes.
//
//   node reader.js BROKER TOPIC latest|earliest LAGGING_PARTITIONS
//
// It keeps falling behind in its first partitions, so that it would reorder keys if it could.
const { Kafka, logLevel } = require('kafkajs')

const [broker, topic, reset, lagging] = process.argv.slice(2)
const slow = [{ topic, partitions: [...Array(Number(lagging)).keys()] }]
const consumer = new Kafka({ brokers: [broker], logLevel: logLevel.ERROR }).consumer({
  groupId: `kafkajs-${topic}`,
  metadataMaxAge: 1000,
  maxWaitTimeInMs: 100,
})

async function main() {
  await consumer.connect()
  await consumer.subscribe({ topic, fromBeginning: reset === 'earliest' })
  consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || process.exit(1))
  await consumer.run({
    eachMessage: async ({ partition, message }) => console.log(`got ${partition} ${message.value}`),
  })
  if (Number(lagging) > 0) {
    setInterval(() => {
      consumer.pause(slow)
      setTimeout(() => consumer.resume(slow), 1500)
    }, 2000)
  }
}

process.stdin.on('end', () => process.exit()).resume()
main()
