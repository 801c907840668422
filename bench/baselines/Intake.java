package baseline;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import jakarta.validation.Valid;
import jakarta.validation.constraints.*;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.bind.annotation.*;
import tools.jackson.databind.json.JsonMapper;

/** The Spring Boot baseline. It validates each order, adds a random ID, and responds after Kafka's acknowledgement. */
@SpringBootApplication
@RestController
public class Intake {
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Product(
      @NotBlank String name,
      @NotNull @Positive @Digits(integer = 11, fraction = 3) BigDecimal quantity,
      @NotNull @PositiveOrZero @Digits(integer = 11, fraction = 4) BigDecimal price,
      @PositiveOrZero BigDecimal discount) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Order(
      String orderId,
      @NotNull @Pattern(regexp = "[0-9]{9}") String businessId,
      @NotNull @Pattern(regexp = "091") String regionId,
      @NotNull @Pattern(regexp = "[0-9]{6}") String stateId,
      @NotNull @Pattern(regexp = "[0-9]{11}") String outletId,
      @NotNull OffsetDateTime orderTime,
      @NotNull @Size(min = 1, max = 1000) List<@Valid Product> products,
      @Pattern(regexp = "sale|refund") String kind,
      @Pattern(regexp = "[A-Z]{3}") String currency,
      @PositiveOrZero BigDecimal discount) {}

  public record StoredOrder(UUID eventId, Instant receivedAt, @JsonUnwrapped Order order) {}

  private final KafkaTemplate<String, byte[]> kafka;
  private final JsonMapper json;

  Intake(KafkaTemplate<String, byte[]> kafka, JsonMapper json) {
    this.kafka = kafka;
    this.json = json;
  }

  @PostMapping("/api/v1/order")
  @ResponseStatus(HttpStatus.ACCEPTED)
  Map<String, UUID> postOrder(@RequestBody @Valid Order order) {
    return Map.of("eventId", publishOrders(List.of(order)).get(0));
  }

  @PostMapping("/api/v1/orders")
  @ResponseStatus(HttpStatus.ACCEPTED)
  Map<String, List<UUID>> postOrders(@RequestBody List<@Valid Order> orders) {
    return Map.of("eventIds", publishOrders(orders));
  }

  private List<UUID> publishOrders(List<Order> orders) {
    var now = Instant.now();
    var ids = new ArrayList<UUID>(orders.size());
    var sends = new ArrayList<CompletableFuture<?>>(orders.size());
    for (Order order : orders) {
      var stored = new StoredOrder(UUID.randomUUID(), now, order);
      ids.add(stored.eventId());
      sends.add(kafka.send(order.businessId(), order.stateId(), json.writeValueAsBytes(stored)));
    }
    sends.forEach(CompletableFuture::join);
    return ids;
  }

  public static void main(String[] args) {
    SpringApplication.run(Intake.class, args);
  }
}
