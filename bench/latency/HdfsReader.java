import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.server.datanode.ReplicaNotFoundException;
import org.apache.hadoop.ipc.RemoteException;

/**
 * For each input line "ORDER_ID PATH SENT_AT POLL_INTERVAL_MS", polls PATH with Hadoop's client, and prints ORDER_ID when
 * it has read that order's line. PATH is a day file, or a directory of Spark's part files if it ends with a slash.
 */
public class HdfsReader {
  private static final Pattern ORDER_LINE = Pattern.compile("\"orderId\":\"([^\"]*)\"[^\n]*\n");
  /** The interval is at least this fraction of the time since the first poll, so that a backlog causes few polls. */
  private static final double BACKOFF_RATIO = 0.05;
  private static final int RPC_TIMEOUT_MS = 10_000;

  private final DistributedFileSystem hdfs;
  private final Map<DatanodeInfo, ClientDatanodeProtocol> dataNodes = new HashMap<>();

  HdfsReader() throws IOException {
    var config = new Configuration();
    // By default, a read that races with the opening of a block is retried after 3 to 4 s.
    config.setInt("dfs.client.retry.window.base", 5);
    config.setInt("dfs.client.retry.interval-ms.get-last-block-length", 5);
    hdfs = (DistributedFileSystem) FileSystem.get(config);
    hdfs.getFileStatus(new Path("/"));
  }

  void main() {
    var sources = new ConcurrentHashMap<String, Source>();
    IO.println("READY");
    for (String line; (line = IO.readln()) != null; ) {
      var fields = line.split(" ");
      var source = sources.computeIfAbsent(fields[1], path -> path.endsWith("/") ? new PartFiles(path) : new DayFile(path));
      Thread.ofVirtual().start(() -> followOrder(fields[0], source, Long.parseLong(fields[2]), Long.parseLong(fields[3])));
    }
  }

  private static void followOrder(String orderId, Source source, long sentAt, long pollIntervalMs) {
    var startedAt = System.currentTimeMillis();
    try {
      while (!source.pollForOrder(orderId, sentAt)) {
        Thread.sleep(Math.max(pollIntervalMs, (long) ((System.currentTimeMillis() - startedAt) * BACKOFF_RATIO)));
      }
      IO.println(orderId);
    } catch (InterruptedException error) {
      throw new IllegalStateException(error);
    }
  }

  private synchronized ClientDatanodeProtocol getDataNode(DatanodeInfo node) throws IOException {
    if (!dataNodes.containsKey(node)) {
      dataNodes.put(node, DFSUtilClient.createClientDatanodeProtocolProxy(node, hdfs.getConf(), RPC_TIMEOUT_MS, false));
    }
    return dataNodes.get(node);
  }

  /** Returns the length that {@code open} would find, without the new DataNode connection that it makes each time. */
  private long getVisibleLength(Path file) throws IOException {
    var blocks = hdfs.getClient().getLocatedBlocks(file.toString(), 0);
    var lastBlock = blocks.getLastLocatedBlock();
    if (lastBlock == null || blocks.isLastBlockComplete() || lastBlock.getLocations().length == 0) {
      return blocks.getFileLength();
    }
    try {
      return lastBlock.getStartOffset() + getDataNode(lastBlock.getLocations()[0]).getReplicaVisibleLength(lastBlock.getBlock());
    } catch (RemoteException error) {
      // The NameNode allocates a block before the DataNode has its replica.
      if (error.unwrapRemoteException() instanceof ReplicaNotFoundException) return blocks.getFileLength();
      throw error;
    }
  }

  private abstract class Source {
    protected final Path path;
    private final Set<String> orderIds = new HashSet<>();

    Source(String path) {
      this.path = new Path(path);
    }

    /** Reads at least the lines that were written after {@code sentAt} and have not been read yet. */
    protected abstract void readNewLines(long sentAt) throws IOException;

    synchronized boolean pollForOrder(String orderId, long sentAt) {
      try {
        if (!orderIds.contains(orderId)) readNewLines(sentAt);
      } catch (FileNotFoundException _) {
        // The path is created with its first order.
      } catch (IOException error) {
        System.err.println("Reading " + path + " failed, and will be retried: " + error);
      }
      return orderIds.contains(orderId);
    }

    /** Reads the complete lines of {@code file} from {@code offset}, and returns the offset after them. */
    protected long readLines(Path file, long offset) throws IOException {
      try (var stream = hdfs.open(file)) {
        stream.seek(offset);
        var text = new String(stream.readAllBytes(), ISO_8859_1);
        ORDER_LINE.matcher(text).results().forEach(match -> orderIds.add(match.group(1)));
        return offset + text.lastIndexOf('\n') + 1;
      }
    }
  }

  /** Opens the file again whenever it has grown, because a stream ends at the length that it had when it was opened. */
  private class DayFile extends Source {
    private long offset;

    DayFile(String path) {
      super(path);
    }

    @Override
    protected void readNewLines(long sentAt) throws IOException {
      if (getVisibleLength(path) > offset) offset = readLines(path, offset);
    }
  }

  /** Reads each part file as soon as it is closed, which is before Spark commits its batch. */
  private class PartFiles extends Source {
    private final Set<Path> readFiles = new HashSet<>();
    private long listedModificationTime;
    private long listedSince;

    PartFiles(String path) {
      super(path);
    }

    @Override
    protected void readNewLines(long sentAt) throws IOException {
      // A listing costs more with each batch, so it is skipped while the directory is unchanged.
      var modificationTime = hdfs.getFileStatus(path).getModificationTime();
      if (modificationTime == listedModificationTime && sentAt >= listedSince) return;
      var hasOpenFile = false;
      for (var file : hdfs.listStatus(path)) {
        if (file.getLen() == 0) {
          hasOpenFile = true;
        } else if (file.getModificationTime() >= sentAt && !readFiles.contains(file.getPath())) {
          readLines(file.getPath(), 0);
          readFiles.add(file.getPath());
        }
      }
      listedModificationTime = hasOpenFile ? 0 : modificationTime;
      listedSince = sentAt;
    }
  }
}
