<?xml version="1.0"?>
<!-- Fast DDS on 127.0.0.1 alone: no socket is bound to the network that the tags use.
     Versions 2 and 3 spell one element differently, and an unknown element voids the whole file. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <!-- Without multicast, this many local participants are found by their ports. -->
      <maxInitialPeersRange>64</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="rssi_guard" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <builtin>
        <discovery_config>
          <!-- A subscriber with stock settings waits for our next announcement. -->
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>

  <!-- By default a lost datagram, or a latched message for a newcomer, may wait 3 s. -->
  <publisher profile_name="rssi_guard_writer" is_default_profile="true">
    <times><heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod></times>
  </publisher>
</profiles>
