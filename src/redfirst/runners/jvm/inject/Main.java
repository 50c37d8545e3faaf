package redfirst;

import java.io.File;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;

/**
 * Runs tests, or tries mutants, in one JVM. The orders are lines of tab-separated fields:
 * "test CLASS METHOD" (no method: all of the class), "fail-fast", and "trial GROUP SWITCH CLASS METHOD ...".
 */
public final class Main {
    private static final long GRACE_MILLIS = 5_000;

    private static Engine engine;
    private static final List<URL> project = new ArrayList<>();
    /** Of each test that passed without a mutant: its steps and milliseconds. */
    private static final Map<List<String>, long[]> controls = new HashMap<>();
    /** The tests that pass only with the project's classes loaded anew, since they leave state behind. */
    private static final Set<List<String>> stateful = new HashSet<>();
    private static final Timer watchdog = new Timer(true);

    public static void main(String[] args) throws Exception {
        engine = (Engine) Class.forName(args[0]).getDeclaredConstructor().newInstance();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (new File(entry).isDirectory()) {
                project.add(new File(entry).toURI().toURL());
            }
        }
        Set<List<String>> tests = new LinkedHashSet<>();
        Set<String> killed = new HashSet<>();
        boolean failFast = false;
        for (String line : Files.readAllLines(Paths.get(args[1]))) {
            List<String> order = Arrays.asList(line.split("\t", -1));
            if (order.get(0).equals("test")) {
                tests.add(order.subList(1, 3));
            } else if (order.get(0).equals("fail-fast")) {
                failFast = true;
            } else if (!killed.contains(order.get(1)) && attack(order)) {
                killed.add(order.get(1));
            }
        }
        report(tests, failFast);
        end("done");
    }

    private static void end(Object... event) {
        Probe.emit(event);
        Probe.on = Collections.emptySet();
        // Shutdown hooks may clear up what the tests started, but must not keep us waiting.
        watchdog.schedule(task(() -> Runtime.getRuntime().halt(0)), GRACE_MILLIS);
        System.exit(0);
    }

    private static void report(Set<List<String>> tests, boolean failFast) {
        run(tests, Main.class.getClassLoader(), new Engine.Listener() {
            private long started = System.nanoTime();

            @Override
            public void started(String className, String name) {
                Probe.emit("start", className, name);
                started = System.nanoTime();
            }

            @Override
            public void ended(String className, String name, String outcome, Throwable error) {
                StringWriter trace = new StringWriter();
                if (error != null) {
                    error.printStackTrace(new PrintWriter(trace));
                }
                // What ran since the last test, such as this one's set-up, counts as its own.
                Probe.emit("result", className, name, outcome, (System.nanoTime() - started) / 1e9,
                        error == null ? "" : error.getClass().getName(), error == null ? "" : error.getMessage(), trace, Probe.hits);
                Probe.hits.clear();
                if (failFast && outcome.equals("failed")) {
                    end("done");
                }
            }
        });
    }

    /** Whether the mutant was killed. Where that cannot be told here, it is given no fate. */
    private static boolean attack(List<String> order) {
        String group = order.get(1);
        Integer id = Integer.valueOf(order.get(2));
        Probe.emit("trying", group, id);
        boolean ran = false;
        boolean changed = false;
        boolean certain = true;
        for (int at = 3; at < order.size(); at += 2) {
            List<String> test = order.subList(at, at + 2);
            Object[] kill = {"fate", group, id, "killed", at / 2 - 1};
            for (boolean anew : stateful.contains(test) ? new boolean[] {true} : new boolean[] {false, true}) {
                if (!controls.containsKey(test) && !control(test, anew)) {
                    certain &= !anew;
                    continue;
                }
                boolean passed = passesWith(id, test, anew, kill);
                boolean hit = Probe.hits.contains(id);
                boolean acted = Probe.changed.contains(id);
                if (passed && hit) {
                    ran = true;
                    changed |= acted;
                    break;
                }
                if (!passed && acted && control(test, anew)) {
                    Probe.emit(kill);
                    return true;
                }
                // It ran only as a class loaded, or an earlier run left something behind.
                certain &= passed || !anew;
                if (!passed) {
                    stateful.add(test);
                }
            }
        }
        if (ran && certain) {
            Probe.emit("fate", group, id, changed ? "survived" : "discarded", -1);
        }
        return false;
    }

    private static boolean control(List<String> test, boolean anew) {
        long started = System.nanoTime();
        boolean passed = passes(test, anew);
        if (passed) {
            controls.putIfAbsent(test, new long[] {Probe.steps, (System.nanoTime() - started) / 1_000_000});
        }
        return passed;
    }

    private static boolean passesWith(Integer id, List<String> test, boolean anew, Object[] kill) {
        TimerTask hung = task(() -> {
            if (Probe.changed.contains(id)) {
                Probe.emit(kill);
            }
            Runtime.getRuntime().halt(0);
        });
        // A new class loader may mean a new application context, whose cost the control did not show.
        watchdog.schedule(hung, GRACE_MILLIS * (anew ? 12 : 2) + 10 * controls.get(test)[1]);
        Probe.stepLimit = 1_000_000 + 100 * controls.get(test)[0];
        Probe.on = Collections.singleton(id);
        try {
            return passes(test, anew);
        } finally {
            Probe.on = Collections.emptySet();
            Probe.stepLimit = Long.MAX_VALUE;
            hung.cancel();
        }
    }

    private static boolean passes(List<String> test, boolean anew) {
        Set<String> outcomes = new HashSet<>();
        Probe.hits.clear();
        Probe.changed.clear();
        Probe.steps = 0;
        Probe.emit("alive");
        run(Collections.singleton(test), anew ? freshLoader() : Main.class.getClassLoader(), new Engine.Listener() {
            @Override
            public void started(String className, String name) {}

            @Override
            public void ended(String className, String name, String outcome, Throwable error) {
                outcomes.add(outcome);
            }
        });
        return !outcomes.isEmpty() && !outcomes.contains("failed");
    }

    private static void run(Set<List<String>> tests, ClassLoader loader, Engine.Listener listener) {
        Thread.currentThread().setContextClassLoader(loader);
        Set<Class<?>> classes = new LinkedHashSet<>();
        for (List<String> test : tests) {
            try {
                classes.add(Class.forName(test.get(0), false, loader));
            } catch (ClassNotFoundException absent) {
                // This tree has no such test.
            }
        }
        if (!classes.isEmpty()) {
            engine.run(new ArrayList<>(classes), tests, listener);
        }
    }

    private static ClassLoader freshLoader() {
        return new URLClassLoader(project.toArray(new URL[0]), Main.class.getClassLoader()) {
            @Override
            protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("redfirst.") || findResource(name.replace('.', '/') + ".class") == null) {
                    return super.loadClass(name, resolve);
                }
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : findClass(name);
            }
        };
    }

    private static TimerTask task(Runnable work) {
        return new TimerTask() {
            @Override
            public void run() {
                work.run();
            }
        };
    }
}
