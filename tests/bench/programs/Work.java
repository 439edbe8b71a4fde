import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Formats, splits and groups, for the seconds given. */
public class Work {
	public static void main(String[] arguments) {
		long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
		while (System.nanoTime() < end) {
			String text = IntStream.range(0, 2000).mapToObj(i -> String.format("item%d", i * 7919 % 1000))
					.collect(Collectors.joining(" "));
			Map<String, Long> counts = Pattern.compile(" ").splitAsStream(text)
					.collect(Collectors.groupingBy(word -> word, TreeMap::new, Collectors.counting()));
			assert counts.size() == 1000;
		}
	}
}
