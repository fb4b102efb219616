import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;

/**
 * The Java side of the live tests. In the current folder, it writes "theirs" from the lines of
 * "keys", then reads "ours" and prints the lines of "probes" that it may hold.
 */
public class Peer {
  public static void main(String[] args) throws IOException {
    List<String> found = switch (args[0]) {
      case "int32" -> filter(Funnels.integerFunnel(), Integer::valueOf, args);
      case "text" -> filter(Funnels.stringFunnel(StandardCharsets.UTF_8), line -> line, args);
      case "bitset" -> bitSet();
      default -> throw new IllegalArgumentException(args[0]);
    };
    System.out.write((String.join("\n", found) + "\n").getBytes(StandardCharsets.UTF_8));
    System.out.flush();
  }

  static <T> List<String> filter(Funnel<? super T> funnel, Function<String, T> parse, String[] args)
      throws IOException {
    BloomFilter<T> theirs =
        BloomFilter.create(funnel, Long.parseLong(args[1]), Double.parseDouble(args[2]));
    lines("keys").forEach(line -> theirs.put(parse.apply(line)));
    try (var out = new BufferedOutputStream(Files.newOutputStream(Path.of("theirs")))) {
      theirs.writeTo(out);
    }
    try (var in = new BufferedInputStream(Files.newInputStream(Path.of("ours")))) {
      BloomFilter<T> ours = BloomFilter.readFrom(in, funnel);
      return lines("probes").stream().filter(line -> ours.mightContain(parse.apply(line))).toList();
    }
  }

  static List<String> bitSet() throws IOException {
    BitSet theirs = new BitSet();
    lines("keys").forEach(line -> theirs.set(Integer.parseInt(line)));
    Files.write(Path.of("theirs"), theirs.toByteArray());
    BitSet ours = BitSet.valueOf(Files.readAllBytes(Path.of("ours")));
    return lines("probes").stream().filter(line -> ours.get(Integer.parseInt(line))).toList();
  }

  static List<String> lines(String name) throws IOException {
    return Files.readAllLines(Path.of(name), StandardCharsets.UTF_8);
  }
}
