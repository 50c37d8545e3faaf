package redfirst;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;

/** What the switches in mutated code call. It records which of them run, and says which are on. */
public final class Probe implements IntPredicate, BiFunction<Integer, Object, Object> {
    public static final Probe INSTANCE = new Probe();

    static final Set<Integer> hits = ConcurrentHashMap.newKeySet();
    static final Set<Integer> changed = ConcurrentHashMap.newKeySet();
    private static final Set<Integer> known = ConcurrentHashMap.newKeySet();
    static volatile Set<Integer> on = planted();
    static long steps;
    static long stepLimit = Long.MAX_VALUE;

    @Override
    public boolean test(int id) {
        boolean active = reached(id);
        if (active) {
            change(id);
        }
        return active;
    }

    /** A negative id asks for another size in place of another value. */
    @Override
    public Object apply(Integer id, Object value) {
        if (!reached(Math.abs(id))) {
            return value;
        }
        Object other = id < 0 ? Nearby.resized(value) : Nearby.near(value);
        if (other != value) {
            change(Math.abs(id));
        }
        return other;
    }

    private static boolean reached(Integer id) {
        if (++steps > stepLimit) {
            throw new Error("endless loop");
        }
        // The first hit is written at once, since the test may never end.
        if (!hits.contains(id) && hits.add(id) && known.add(id)) {
            emit("first", id, isInitializing());
        }
        return on.contains(id);
    }

    private static void change(Integer id) {
        if (changed.add(id)) {
            emit("changed", id);
        }
    }

    private static boolean isInitializing() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getMethodName().equals("<clinit>")) {
                return true;
            }
        }
        return false;
    }

    private static Set<Integer> planted() {
        Set<Integer> ids = new HashSet<>();
        for (String id : System.getenv().getOrDefault("REDFIRST_ON", "").split(",")) {
            if (!id.isEmpty()) {
                ids.add(Integer.valueOf(id));
            }
        }
        return ids;
    }

    /** Appends one line of tab-separated fields to the events file. */
    static synchronized void emit(Object... fields) {
        StringBuilder line = new StringBuilder();
        for (Object field : fields) {
            line.append(String.valueOf(field).replace('\t', ' ').replace('\n', ' ')).append('\t');
        }
        line.setCharAt(line.length() - 1, '\n');
        try (FileOutputStream out = new FileOutputStream(System.getenv("REDFIRST_EVENTS"), true)) {
            out.write(line.toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
