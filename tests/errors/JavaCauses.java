// Ways for Java code to fail. Reads a cause and a customer's name a line, with a tab between them,
// and answers with the error.

import java.math.BigDecimal;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

public class JavaCauses {
    interface Cause {
        Object run(String name) throws Exception;
    }

    record Customer(String name, String email, String city) {}

    public static void main(String[] arguments) {
        Map<String, Cause> causes = new TreeMap<>();
        causes.put("java-integer", Integer::parseInt);
        causes.put("java-decimal", BigDecimal::new);
        causes.put("java-date", LocalDate::parse);
        causes.put("java-enum", DayOfWeek::valueOf);
        causes.put("java-uri", name -> new URI("orders/" + name + "|"));
        causes.put("java-null-email", name -> new Customer(name, null, null).email().trim());
        causes.put("java-null-city", name -> new Customer(name, null, null).city().trim());
        causes.put("java-cast", name -> (Integer) (Object) name);
        causes.put("java-index", name -> List.of(1, 2, 3).get(name.length() + 3));
        causes.put("java-no-file", name -> Files.readString(Path.of("labels", name + ".zpl")));
        causes.put("java-duplicate", name ->
            Stream.of(name, name).collect(Collectors.toMap(key -> key, String::length)));
        causes.put("java-record", name -> {
            throw new IllegalStateException("cannot bill " + new Customer(name, null, "Porto"));
        });

        System.out.println(String.join("\t", causes.keySet()));
        Scanner input = new Scanner(System.in);
        while (input.hasNextLine()) {
            String[] request = input.nextLine().split("\t");
            try {
                causes.get(request[0]).run(request[1]);
                System.out.println();
            } catch (Exception error) {
                System.out.println(error);
            }
        }
    }
}
