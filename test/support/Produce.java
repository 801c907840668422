import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends each input line, "MODE KEY BASE64", to a topic. MODE is a codec, "commit" or "abort". A "-" value is null. */
public class Produce {
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line : input.lines().toList()) {
      String[] fields = line.split(" ", -1);
      boolean transactional = fields[0].equals("commit") || fields[0].equals("abort");
      Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", args[0]));
      config.put(transactional ? "transactional.id" : "compression.type", transactional ? args[1] : fields[0]);
      byte[] value = fields[2].equals("-") ? null : Base64.getDecoder().decode(fields[2]);

      try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer())) {
        if (transactional) {
          producer.initTransactions();
          producer.beginTransaction();
        }
        System.out.println(producer.send(new ProducerRecord<>(args[1], fields[1], value)).get().partition());
        if (fields[0].equals("commit")) producer.commitTransaction();
        if (fields[0].equals("abort")) producer.abortTransaction();
      }
    }
  }
}
